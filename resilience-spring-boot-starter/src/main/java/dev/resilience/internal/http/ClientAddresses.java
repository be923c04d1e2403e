package dev.resilience.internal.http;

import inet.ipaddr.IPAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the client behind a connection. Parsed addresses are kept in a table of fixed size.
 *
 * <p>With no listed proxies, a client with a private address cannot be told from a presumed proxy, and can choose the
 * address that limits count. It cannot pose as a trusted peer, since every machine on the way must be one. It escapes
 * the deny list only if it connects directly and only a range covers it. The PROXY protocol is believed from a listed
 * proxy or, with no list, from any private address.
 */
final class ClientAddresses {
    private static final int MAX_HOPS = 32;
    private static final int MAX_LENGTH = 80;

    /** RFC 7239 lets a proxy hide the port behind a name. */
    private static final Pattern WITH_PORT = Pattern.compile("\\[(.*)](?::[\\w.-]+)?|([\\d.]+\\.\\d+):[\\w.-]+");

    /** The addresses that Tomcat takes for proxies by default. They are parsed only where they are needed. */
    private static final class Private {
        static final IpRanges RANGES =
                IpRanges.valueOf("10.0.0.0/8, 172.16.0.0/12, 192.168.0.0/16, 169.254.0.0/16, 100.64.0.0/10,"
                        + " 127.0.0.0/8, ::1, fc00::/7, fe80::/10");
    }

    /** The key is what limits count by: an IPv4 address, the /64 of an IPv6 one, or "unknown" for other text. */
    record Address(String text, @Nullable IPAddress parsed, String key, boolean proxy, boolean peer) {}

    private static final Address UNKNOWN = new Address("", null, "unknown", false, false);

    /**
     * Who sent a request.
     *
     * @param presumedProxies the machines between the client and us, nearest first, if no list says that they are proxies
     * @param fromPeer whether it may state a deadline, a priority and a tenant
     * @param headerIgnored whether the connection named a client, and was not believed
     */
    record Client(Address address, List<Address> presumedProxies, boolean fromPeer, boolean headerIgnored) {
        static final Client UNKNOWN = new Client(ClientAddresses.UNKNOWN, List.of(), false, false);
    }

    /** Entries are immutable, so a race only costs a second parse. */
    private final @Nullable Address[] cache = new Address[4096];

    private final boolean listed;
    private final IpRanges proxies;
    private final IpRanges peers;

    /** With no listed proxies, private addresses are presumed to be proxies if {@code behindProxy} says there are some. */
    ClientAddresses(IpRanges proxies, IpRanges peers, boolean behindProxy) {
        listed = !proxies.isEmpty();
        this.proxies = !listed && behindProxy ? Private.RANGES : proxies;
        this.peers = peers;
        var unused = parse("127.0.0.1"); // Loads the parser's many classes, which the first request would wait for.
    }

    private Address of(@Nullable String text) {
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
        // A plain IPv4 address, which is most of them, would make the pattern backtrack.
        Matcher port = text.contains(":") || text.startsWith("[") ? WITH_PORT.matcher(text) : null;
        String bare = port != null && port.matches() ? Objects.requireNonNullElse(port.group(1), port.group(2)) : text;
        IPAddress parsed = bare.contains("/") ? null : IpRanges.parse(bare);
        if (parsed == null) {
            return UNKNOWN;
        }
        String key = IpRanges.clientKey(parsed);
        return new Address(text, parsed, key, proxies.contains(parsed), peers.contains(parsed));
    }

    /**
     * Reads the forwarded header from right to left. Each proxy appends the address that it saw, so the first address
     * that is not a trusted proxy is the client, and anything to its left may be forged.
     */
    Client client(Origin origin) {
        Address connection = of(origin.peer());
        List<Address> passed = new ArrayList<>();
        if (origin.stated() != null) {
            // An application that speaks the PROXY protocol has a load balancer, whatever its forwarded strategy.
            if (!(listed ? connection.proxy : Private.RANGES.contains(connection.parsed))) {
                return new Client(connection, List.of(), false, true);
            }
            passed.add(connection);
            connection = of(origin.stated());
        }
        int balancers = passed.size();
        ForwardedChain chain = new ForwardedChain(origin.forwarded());
        Address client = !listed && origin.vouched() != null && chain.hasNext()
                ? followTo(of(origin.vouched()), connection, chain, passed)
                : follow(connection, chain, passed);
        boolean headerIgnored =
                passed.size() == balancers && !origin.forwarded().isEmpty();
        if (listed || passed.isEmpty()) {
            return new Client(client, List.of(), connection.peer, headerIgnored);
        }
        // A range of peers often holds the ingress too, which passes on what clients write.
        return new Client(client, passed, client.peer && passed.stream().allMatch(Address::peer), headerIgnored);
    }

    /** Returns the first machine that is no proxy, and adds those before it to {@code passed}. */
    private Address follow(Address connection, ForwardedChain chain, List<Address> passed) {
        Address client = connection;
        while (client.proxy && chain.hasNext() && passed.size() < MAX_HOPS) {
            passed.add(client);
            client = of(chain.next());
        }
        return client;
    }

    /**
     * Returns the client that the server has found, and adds the machines on the way there to {@code passed}. The server
     * does not say which entry it stopped at, so the farthest that fits is taken: no machine can hide behind a repeat.
     */
    private Address followTo(Address vouched, Address connection, ForwardedChain chain, List<Address> passed) {
        List<Address> hops = new ArrayList<>(List.of(connection));
        while (chain.hasNext() && hops.size() <= MAX_HOPS) {
            hops.add(of(chain.next()));
        }
        int last = hops.stream().map(Address::parsed).toList().lastIndexOf(vouched.parsed);
        passed.addAll(last < 0 || chain.hasNext() ? hops : hops.subList(0, last));
        return vouched;
    }
}
