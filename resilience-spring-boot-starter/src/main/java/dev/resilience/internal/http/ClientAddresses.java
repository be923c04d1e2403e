package dev.resilience.internal.http;

import inet.ipaddr.IPAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the client behind a connection. Parsed addresses are kept in a cache of fixed size.
 *
 * <p>If no proxies are listed and the server applies forwarded headers, every private address is <i>presumed</i> to be
 * a proxy. A client with a private address looks exactly like such a proxy, so it can choose the address that limits
 * count. It cannot pose as a trusted peer, because every machine on the way must be one. It escapes the deny list only
 * if it connects directly and only a range covers it.
 *
 * <p>The PROXY protocol is trusted from a listed proxy or, if none is listed, from any private address.
 */
final class ClientAddresses {
    /** Far more proxies than any real request passes. It bounds the work that one header can cause. */
    private static final int MAX_HOPS = 32;

    /** Longer than any IPv6 address with a port. */
    private static final int MAX_LENGTH = 80;

    private static final int CACHE_BITS = 12;

    /** The multiplier of Fibonacci hashing, which spreads similar addresses over the cache. */
    private static final int GOLDEN_RATIO = 0x9E3779B9;

    /** RFC 7239 lets a proxy hide the port behind a name. */
    private static final Pattern WITH_PORT = Pattern.compile("\\[(.*)](?::[\\w.-]+)?|([\\d.]+\\.\\d+):[\\w.-]+");

    /** The addresses that Tomcat treats as proxies by default. They are parsed only where they are needed. */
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
     * @param presumedProxies the machines between the client and this server, nearest first. It is empty if proxies are
     *     listed
     * @param fromPeer whether it may send a deadline, a priority and a tenant
     * @param headerIgnored whether the connection named a client, but is not a trusted proxy
     */
    record Client(Address address, List<Address> presumedProxies, boolean fromPeer, boolean headerIgnored) {
        static final Client UNKNOWN = new Client(ClientAddresses.UNKNOWN, List.of(), false, false);
    }

    /** Entries are immutable, so a race only costs a second parse. */
    private final @Nullable Address[] cache = new Address[1 << CACHE_BITS];

    private final boolean listed;
    private final IpRanges proxies;
    private final IpRanges peers;

    /** If no proxies are listed and {@code behindProxy} is true, private addresses are presumed to be proxies. */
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
        int slot = (text.hashCode() * GOLDEN_RATIO) >>> (Integer.SIZE - CACHE_BITS);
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
        if (origin.proxyProtocolClient() != null) {
            // An application that speaks the PROXY protocol has a load balancer, whatever its forwarded strategy.
            if (!(listed ? connection.proxy : Private.RANGES.contains(connection.parsed))) {
                return new Client(connection, List.of(), false, true);
            }
            passed.add(connection);
            connection = of(origin.proxyProtocolClient());
        }
        int balancers = passed.size();
        ForwardedChain chain = new ForwardedChain(origin.forwarded());
        Address client = !listed && origin.serversClient() != null && chain.hasNext()
                ? followTo(of(origin.serversClient()), connection, chain, passed)
                : follow(connection, chain, passed);
        boolean headerIgnored =
                passed.size() == balancers && !origin.forwarded().isEmpty();
        if (listed || passed.isEmpty()) {
            return new Client(client, List.of(), connection.peer, headerIgnored);
        }
        // A range of peers often includes the ingress, which forwards the headers that clients write.
        return new Client(client, passed, client.peer && passed.stream().allMatch(Address::peer), headerIgnored);
    }

    /** Returns the first machine that is not a proxy, and adds those before it to {@code passed}. */
    private Address follow(Address connection, ForwardedChain chain, List<Address> passed) {
        Address client = connection;
        while (client.proxy && chain.hasNext() && passed.size() < MAX_HOPS) {
            passed.add(client);
            client = of(chain.next());
        }
        return client;
    }

    /**
     * Returns the client that the server has found, and adds the machines on the way there to {@code passed}. The
     * server does not say which entry it stopped at, so the leftmost entry with that address is used. Otherwise a
     * machine could hide itself by repeating the address.
     */
    private Address followTo(Address serversClient, Address connection, ForwardedChain chain, List<Address> passed) {
        List<Address> hops = new ArrayList<>(List.of(connection));
        while (chain.hasNext() && hops.size() <= MAX_HOPS) {
            hops.add(of(chain.next()));
        }
        int last = hops.stream().map(Address::parsed).toList().lastIndexOf(serversClient.parsed);
        passed.addAll(last < 0 || chain.hasNext() ? hops : hops.subList(0, last));
        return serversClient;
    }
}
