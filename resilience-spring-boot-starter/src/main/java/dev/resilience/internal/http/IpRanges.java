package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Text;
import inet.ipaddr.AddressStringParameters.RangeParameters;
import inet.ipaddr.IPAddress;
import inet.ipaddr.IPAddressString;
import inet.ipaddr.IPAddressStringParameters;
import inet.ipaddr.format.util.DualIPv4v6Tries;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** IP addresses and CIDR ranges. Host names are never resolved. */
public final class IpRanges implements Iterable<IPAddress> {
    /** Short forms such as 10.1, wildcards and octal digits each mean different things to different programs. */
    private static final IPAddressStringParameters STRICT = new IPAddressStringParameters.Builder()
            .allowEmpty(false)
            .allowAll(false)
            .allowSingleSegment(false)
            .allowPrefixOnly(false)
            .allow_inet_aton(false)
            .setRangeOptions(RangeParameters.NO_RANGE)
            .getIPv4AddressParametersBuilder()
            .allowLeadingZeros(false)
            .getParentBuilder()
            .toParams();

    private static final int IPV6_CLIENT_BITS = 64;

    private final List<IPAddress> ranges;
    private final Set<IPAddress> exact;

    /** Null if there is no range. Most applications list none, and never load the classes of a trie. */
    private final @Nullable DualIPv4v6Tries tries;

    IpRanges(List<IPAddress> ranges) {
        this.ranges = ranges;
        exact = new HashSet<>(ranges);
        tries = ranges.isEmpty() ? null : new DualIPv4v6Tries();
        if (tries != null) {
            ranges.forEach(tries::add);
        }
    }

    /** Parses a list of trusted machines. */
    public static IpRanges valueOf(String text) {
        List<IPAddress> ranges =
                StringList.valueOf(Text.fold(text).replaceAll("(?i)\\bip\\s*:\\s*(?=[^\\s,;、])", "")).all().stream()
                        .map(IpRanges::range)
                        .toList();
        if (ranges.stream().anyMatch(IPAddress::isFullRange)) {
            throw new IllegalArgumentException("this would trust every client. List only your own machines.");
        }
        return new IpRanges(ranges);
    }

    static IPAddress range(String text) {
        IPAddress range = parse(text);
        if (range == null) {
            throw new IllegalArgumentException(Text.quote(text) + " is not an address or a range. Write one such as"
                    + " 192.0.2.7, 10.0.0.0/24 or 2001:db8::/32. Host names are not looked up.");
        }
        return range.toPrefixBlock();
    }

    /** Returns null if the text is not an address. An IPv4-mapped IPv6 address becomes IPv4. */
    static @Nullable IPAddress parse(String text) {
        IPAddress address = new IPAddressString(text, STRICT).getAddress();
        if (address == null || address.isIPv4()) {
            return address;
        }
        return address.toIPv6().isIPv4Mapped()
                ? address.toIPv4()
                : address.toIPv6().removeZone();
    }

    /** The text by which limits tell clients apart. One IPv6 client commonly has a whole /64. */
    static String clientKey(IPAddress address) {
        return (address.isIPv6() ? address.toPrefixBlock(IPV6_CLIENT_BITS) : address.withoutPrefixLength())
                .toCanonicalString();
    }

    /** Throws {@link IllegalArgumentException} unless the text names one client. */
    public static String clientKey(String typed) {
        IPAddress range = range(Text.fold(typed).strip());
        if (range.isMultiple() && !(range.isIPv6() && range.getNetworkPrefixLength() >= IPV6_CLIENT_BITS)) {
            throw new IllegalArgumentException(
                    Text.quote(typed) + " is a range. A limit counts each address, so name one.");
        }
        return clientKey(range);
    }

    boolean contains(@Nullable IPAddress address) {
        return address != null && tries != null && tries.elementContains(address);
    }

    /** Whether this address is an entry by itself, and not only part of a range. */
    boolean names(@Nullable IPAddress address) {
        return !exact.isEmpty() && exact.contains(address);
    }

    public boolean isEmpty() {
        return ranges.isEmpty();
    }

    @Override
    public Iterator<IPAddress> iterator() {
        return ranges.iterator();
    }

    @Override
    public String toString() {
        return ranges.stream().map(IPAddress::toCanonicalString).collect(Collectors.joining(","));
    }
}
