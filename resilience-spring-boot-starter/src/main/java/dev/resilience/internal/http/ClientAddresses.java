package dev.resilience.internal.http;

import inet.ipaddr.IPAddress;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the client behind a connection. Parsed addresses are kept in a table of fixed size. */
final class ClientAddresses {
    private static final int MAX_HOPS = 32;
    private static final int MAX_LENGTH = 80;
    private static final Pattern WITH_PORT = Pattern.compile("\\[(.*)](?::\\d+)?|([\\d.]+):\\d+");

    /** The key is what limits count by: an IPv4 address, the /64 of an IPv6 one, or "unknown" for other text. */
    record Address(String text, @Nullable IPAddress parsed, String key, boolean proxy, boolean peer) {}

    static final Address UNKNOWN = new Address("", null, "unknown", false, false);

    /** Entries are immutable, so a race only costs a second parse. */
    private final @Nullable Address[] cache = new Address[4096];

    private final IpRanges proxies;
    private final IpRanges peers;

    ClientAddresses(IpRanges proxies, IpRanges peers) {
        this.proxies = proxies;
        this.peers = peers;
    }

    Address of(@Nullable String text) {
        if (text == null || text.length() > MAX_LENGTH) {
            return UNKNOWN;
        }
        int slot = (text.hashCode() * 0x9E3779B9) >>> 20;
        Address address = cache[slot];
        if (address == null || !address.text.equals(text)) {
            address = parse(text);
            cache[slot] = address;
        }
        return address;
    }

    private Address parse(String text) {
        Matcher port = WITH_PORT.matcher(text);
        String bare = port.matches() ? Objects.requireNonNullElse(port.group(1), port.group(2)) : text;
        IPAddress parsed = bare.contains("/") ? null : IpRanges.parse(bare);
        if (parsed == null) {
            return UNKNOWN;
        }
        String key = (parsed.isIPv6() ? parsed.toPrefixBlock(64) : parsed).toCanonicalString();
        return new Address(text, parsed, key, proxies.contains(parsed), peers.contains(parsed));
    }

    /**
     * Reads X-Forwarded-For from right to left. Each proxy appends the address that it saw, so the first address that
     * is not a trusted proxy is the client, and anything to its left may be forged.
     */
    Address client(Address connection, RequestState request) {
        Address client = connection;
        String chain = client.proxy ? request.forwardedFor() : "";
        for (int end = chain.length(), hops = 0; client.proxy && end > 0 && hops < MAX_HOPS; hops++) {
            int comma = chain.lastIndexOf(',', end - 1);
            client = of(chain.substring(comma + 1, end).strip());
            end = comma;
        }
        return client;
    }
}
