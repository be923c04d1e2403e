package dev.resilience.internal.http;

import dev.resilience.core.spi.settings.Text;
import inet.ipaddr.IPAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import org.jspecify.annotations.Nullable;
import org.springframework.util.LinkedMultiValueMap;
import org.springframework.util.MultiValueMap;

/**
 * A list of callers, with entries such as {@code ip:10.0.0.0/8}, {@code user:ann}, {@code tenant:acme}, {@code
 * header:A=b} and {@code cookie:a=b}.
 */
public final class CallerList implements Iterable<String> {
    private static final Pattern ENTRY = Pattern.compile("(?is)(ip|user|tenant|header|cookie)\\s*:[\\h\\v]*(.+)");
    private static final Pattern PAIR = Pattern.compile("([\\w.-]+)\\h*[=＝]\\h*(.+)");

    /** A separator inside a name, or a later word that looks like a misspelt kind. */
    private static final Pattern TWO_NAMES =
            Pattern.compile("(?i)[，、;；\\v]|\\h\\p{L}++[:：]|[|｜/／。&+＋](user|tenant|ip)[:：]");

    /** Quotes around a name, or an invisible character at either end, as text copied from a chat often has. */
    private static final Pattern WRAPPED = Pattern.compile("^\\p{Cf}|\\p{Cf}$|^[\"'“‘「].*[\"'”’」]$");

    /** One entry, with its kind in lower case. A bare address has the kind {@code ip}. */
    private record Entry(String kind, String value) {
        static Entry parse(String text) {
            Matcher parts = ENTRY.matcher(IpRanges.parse(text) != null ? "ip:" + text : text);
            if (!parts.matches()) {
                throw new IllegalArgumentException(Text.quote(text) + " does not say what it is. Write one such as"
                        + " \"ip:203.0.113.0/24\", \"user:ann\" or \"tenant:acme\".");
            }
            if (text.contains(",") && attributeTypes(parts.group(2)).isEmpty()) {
                throw new IllegalArgumentException(Text.quote(text) + " has a comma inside one entry. Give each entry"
                        + " its own kind, as in \"user:ann,user:bob\". Only a distinguished name can contain commas,"
                        + " such as \"user:CN=Ann,O=Acme\".");
            }
            return new Entry(parts.group(1).toLowerCase(Locale.ROOT), parts.group(2));
        }

        String canonical() {
            if (!kind.equals("ip")) {
                return kind + ":" + value;
            }
            IPAddress range = IpRanges.range(value);
            return "ip:" + (range.isMultiple() ? range : range.withoutPrefixLength()).toCanonicalString();
        }
    }

    private final StringList entries;
    private final IpRanges ranges;
    private final Set<String> users = new HashSet<>();
    private final Set<String> tenants = new HashSet<>();
    private final List<Predicate<RequestState>> headersAndCookies = new ArrayList<>();

    /** The entries as they were written, by the range or by the caller that they name. */
    private final MultiValueMap<IPAddress, String> entriesByRange = new LinkedMultiValueMap<>();

    private final MultiValueMap<String, String> entriesByName = new LinkedMultiValueMap<>();

    private CallerList(StringList entries) {
        this.entries = entries;
        for (String entry : entries) {
            Entry parsed = Entry.parse(entry);
            String kind = parsed.kind();
            String value = parsed.value();
            entriesByName.add(kind + ":" + value, entry);
            switch (kind) {
                case "ip" -> entriesByRange.add(IpRanges.range(value), entry);
                case "user" -> users.add(value);
                case "tenant" -> tenants.add(value);
                case "header" -> headersAndCookies.add(pair(entry, value, RequestState::header));
                default -> headersAndCookies.add(pair(entry, value, RequestState::cookie));
            }
        }
        ranges = new IpRanges(List.copyOf(entriesByRange.keySet()));
    }

    public static CallerList valueOf(String text) {
        return new CallerList(new StringList(CallerEntries.split(text)));
    }

    /** The entries in one spelling each, so that {@code 192.0.2.7} and {@code IP: 192.0.2.7/32} are the same. */
    public List<String> canonicalEntries() {
        return entries.all().stream().map(Entry::parse).map(Entry::canonical).toList();
    }

    private static Predicate<RequestState> pair(
            String entry, String text, BiFunction<RequestState, String, @Nullable String> read) {
        Matcher pair = PAIR.matcher(text);
        if (!pair.matches()) {
            throw new IllegalArgumentException(Text.quote(entry)
                    + " needs a name and a value, such as \"header:X-Region=eu\" or \"cookie:beta=1\".");
        }
        String name = pair.group(1);
        String value = pair.group(2);
        return request -> value.equals(read.apply(request, name));
    }

    boolean contains(RequestState request) {
        return !entries.all().isEmpty()
                && (ranges.contains(request.sender.address().parsed()) || containsByName(request));
    }

    private boolean containsByName(RequestState request) {
        return users.contains(request.user())
                || tenants.contains(request.tenant())
                || (usesHeadersOrCookies() && headersAndCookies.stream().anyMatch(entry -> entry.test(request)));
    }

    /**
     * As {@link #contains}, for the allow list. A presumed proxy may be the client itself, which must not become exempt
     * by naming another address. So each presumed proxy must be listed too. This covers entries that start-up cannot
     * check, such as those of a stored change.
     */
    boolean exempts(RequestState request) {
        return contains(request)
                && (containsByName(request)
                        || request.sender.presumedProxies().stream()
                                .allMatch(machine -> ranges.contains(machine.parsed())));
    }

    /**
     * As {@link #contains}, for the deny list. A presumed proxy may be the client itself, which must not escape by
     * naming another address. The nearest one is usually the ingress, so it is denied only if an entry names its exact
     * address.
     */
    boolean denies(RequestState request) {
        return deniedProxy(request) != null || contains(request);
    }

    /** The presumed proxy of this request that is on the deny list, or null. */
    @Nullable
    IPAddress deniedProxy(RequestState request) {
        List<ClientAddresses.Address> presumed = request.sender.presumedProxies();
        for (int i = 0; i < presumed.size(); i++) {
            IPAddress machine = presumed.get(i).parsed();
            if (i == 0 ? ranges.names(machine) : ranges.contains(machine)) {
                return machine;
            }
        }
        return null;
    }

    /**
     * The entries that match a caller such as {@code user:ann}. An IPv6 caller is a /64, so it may contain a listed
     * address.
     */
    List<String> entriesFor(String caller) {
        IPAddress address = caller.startsWith("ip:") ? IpRanges.parse(caller.substring("ip:".length())) : null;
        if (address == null) {
            return entriesByName.getOrDefault(caller, List.of());
        }
        return entriesByRange.entrySet().stream()
                .filter(each -> each.getKey().contains(address) || address.contains(each.getKey()))
                .flatMap(each -> each.getValue().stream())
                .toList();
    }

    /**
     * Whether a list would read this text as one entry for exactly this caller. That is false for a user whose name is
     * {@code a,user:b}.
     */
    static boolean canHold(String caller) {
        try {
            CallerList list = valueOf(caller);
            list.checkNames("");
            return list.entries.all().size() == 1 && list.entriesByName.containsKey(caller);
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    /**
     * Rejects a name that is probably mistyped, such as {@code user:ann; bob}, which would match neither user. This is
     * not part of parsing, because a stored change that contains such a name must still load.
     */
    void checkNames(String key) {
        for (String name : Stream.concat(users.stream(), tenants.stream()).toList()) {
            if (TWO_NAMES.matcher(name).find() || joinsDistinguishedNames(name)) {
                throw new IllegalArgumentException(key + " has " + Text.quote(name) + " as one name. Give each"
                        + " entry its own kind, with commas between them, as in \"user:ann,user:bob\".");
            }
            if (WRAPPED.matcher(name).find()) {
                throw new IllegalArgumentException(key + " has the name " + Text.quote(name) + ", whose quotes or"
                        + " invisible characters would count as part of it. Remove them, as in \"user:ann\".");
            }
        }
    }

    /** Whether a name's last attribute is also followed by its first, as in {@code CN=Ann,O=Acme,CN=Bob,O=Acme}. */
    private static boolean joinsDistinguishedNames(String name) {
        List<String> types = name.contains(",") ? attributeTypes(name) : List.of();
        return !types.isEmpty()
                && Collections.indexOfSubList(types, List.of(types.get(types.size() - 1), types.get(0))) >= 0;
    }

    /** The attribute types of a distinguished name, in lower case. It is empty for any other text. */
    private static List<String> attributeTypes(String name) {
        try {
            return new LdapName(name)
                    .getRdns().stream()
                            .map(rdn -> rdn.getType().toLowerCase(Locale.ROOT))
                            .toList();
        } catch (InvalidNameException | RuntimeException malformed) { // The JDK's parser throws both kinds.
            return List.of();
        }
    }

    /** As {@link #checkNames}. An unchanged list passes, so that an old name does not block changes to other settings. */
    void checkNamesIfChanged(CallerList before, String key) {
        if (!entries.equals(before.entries)) {
            checkNames(key);
        }
    }

    /** Whether any entry depends on a header or a cookie, which a caller can set to any value. */
    boolean usesHeadersOrCookies() {
        return !headersAndCookies.isEmpty();
    }

    boolean namesAddresses() {
        return !ranges.isEmpty();
    }

    boolean namesAddressesBeyond(CallerList other) {
        return StreamSupport.stream(ranges.spliterator(), false).anyMatch(range -> !other.ranges.contains(range));
    }

    boolean namesUsers() {
        return !users.isEmpty();
    }

    boolean namesTenants() {
        return !tenants.isEmpty();
    }

    @Override
    public Iterator<String> iterator() {
        return entries.iterator();
    }

    @Override
    public String toString() {
        return entries.toString();
    }
}
