package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;

import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.Tuple;
import net.jqwik.api.constraints.IntRange;
import org.springframework.http.server.PathContainer;

/** Any address list, path pattern, path or forwarded header gives a value or a clear error, and never takes long. */
class HttpInputPropertiesTest {
    private static final String SEED = "7239";
    private static final String PROXY = "192.0.2.1";
    private static final ClientAddresses ADDRESSES =
            new ClientAddresses(IpRanges.valueOf(PROXY), IpRanges.valueOf("192.0.2.9"), false);

    /** Far beyond what any of these needs. It only tells linear work from a search that backtracks. */
    private static final Duration HANG = Duration.ofSeconds(10);

    /** Several times what a server accepts as a path or a header. */
    private static final int LONG_INPUT = 60_000;

    private static final List<Function<String, Object>> SETTINGS =
            List.of(IpRanges::valueOf, CallerList::valueOf, PathPatterns::valueOf);

    private static Arbitrary<String> textOf(String... pieces) {
        return Arbitraries.frequencyOf(
                        Tuple.of(12, Arbitraries.of(pieces)),
                        Tuple.of(1, Arbitraries.strings().ofMaxLength(3)))
                .list()
                .ofMaxSize(8)
                .map(parts -> String.join("", parts));
    }

    @Provide
    Arbitrary<String> settings() {
        return textOf(
                "192.0.2.7",
                "2001:db8::",
                "::ffff:",
                "/",
                "/24",
                "/0",
                "/129",
                "/255.0.255.0",
                "%eth0",
                ".",
                ":",
                "0",
                "-",
                "*",
                "**",
                "?",
                "{",
                "}",
                "{a}",
                "{a:",
                "{*a}",
                "[",
                "]",
                "(",
                "\\",
                "ip:",
                "user:",
                "header:",
                "=",
                "a",
                ",",
                ";",
                " ",
                "\n",
                "，",
                "：",
                "１",
                "\u200b");
    }

    @Provide
    Arbitrary<String> headers() {
        return textOf(
                PROXY,
                "192.0.2.9",
                "198.51.100.7",
                "2001:db8::1",
                "[",
                "]",
                ":",
                ":80",
                "%",
                "/24",
                ",",
                ", ",
                ";",
                "\"",
                "\\",
                "for=",
                "For=\"",
                "by=",
                "unknown",
                "_hidden",
                " ",
                "0",
                ".");
    }

    @Provide
    Arbitrary<String> paths() {
        return textOf("/", "/", "a", "b", ".", "..", "%2e", "%2F", "%5c", "\\", ";", ";x=1", "%3B", "%25", "%00", "%ff")
                .map(path -> "/" + path);
    }

    @Property(seed = SEED, tries = 2000)
    void aSettingGivesAValueThatReadsBackOrAMessageWithAdvice(@ForAll("settings") String text) {
        for (Function<String, Object> parser : SETTINGS) {
            Object value = parse(parser, text);
            if (value != null) {
                assertThat(parser.apply(value.toString())).hasToString(value.toString());
            }
        }
    }

    private static Object parse(Function<String, Object> parser, String text) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException refused) {
            assertThat(refused.getMessage())
                    .containsAnyOf("Write ", "such as", "List only")
                    .hasSizeLessThan(1000);
            return null;
        }
    }

    @Property(seed = SEED, tries = 60, shrinking = ShrinkingMode.OFF)
    void aLongSettingIsNoSlowerThanItsLength(@ForAll("settings") String piece, @ForAll("settings") String end) {
        String text = repeated(piece) + end;
        assertTimeoutPreemptively(HANG, () -> SETTINGS.forEach(parser -> parse(parser, text)));
    }

    private static String repeated(String piece) {
        return piece.repeat(LONG_INPUT / Math.max(1, piece.length()));
    }

    @Property(seed = SEED, tries = 1000)
    void nothingThatAClientWritesChangesTheAddressThatAProxyAppends(
            @ForAll("headers") String written, @ForAll @IntRange(min = 1, max = 254) int host) {
        String client = "203.0.113." + host;
        for (String appended : List.of(
                client,
                client + ":4711, " + PROXY,
                "for=" + client + ";proto=https",
                "by=_a;For=\"" + client + ":_port\";host=\"a,for=192.0.2.9;\\\"\"")) {
            ClientAddresses.Client found = ADDRESSES.client(new Origin(PROXY, written + ", " + appended, null));

            assertThat(found.address().key()).as(appended).isEqualTo(client);
            assertThat(found.fromPeer()).isFalse();
        }
    }

    @Property(seed = SEED, tries = 1000)
    void anyHeaderGivesAnAddressOrUnknownAndCountsOnlyFromAProxy(@ForAll("headers") String header) {
        assertThat(ADDRESSES.client(new Origin(PROXY, header, null)).address().key())
                .matches("unknown|(\\d{1,3}\\.){3}\\d{1,3}|[0-9a-f:]+/64");
        assertThat(ADDRESSES
                        .client(new Origin("203.0.113.1", header, null))
                        .address()
                        .key())
                .isEqualTo("203.0.113.1");
    }

    @Property(seed = SEED, tries = 60, shrinking = ShrinkingMode.OFF)
    void aLongHeaderOrPathIsNoSlowerThanItsLength(@ForAll("headers") String header, @ForAll("paths") String path) {
        assertTimeoutPreemptively(HANG, () -> {
            assertThat(ADDRESSES.client(new Origin(PROXY, repeated(header), null)))
                    .isNotNull();
            assertThat(forms(repeated(path))).hasSizeLessThanOrEqualTo(9);
        });
    }

    /** Spring refuses a malformed escape before any filter sees the path. */
    private static List<PathContainer> forms(String path) {
        PathContainer parsed;
        try {
            parsed = PathContainer.parsePath(path);
        } catch (IllegalArgumentException malformed) {
            return List.of();
        }
        return PathForms.of(parsed);
    }

    @Property(seed = SEED, tries = 1000)
    void everyPathHasAFormWithNothingLeftToMergeOrDecode(@ForAll("paths") String path) {
        List<PathContainer> forms = forms(path);
        if (!forms.isEmpty() && !PathForms.hasParentSegment(forms.get(0))) {
            assertThat(forms)
                    .anyMatch(
                            form -> segmentsOf(form).noneMatch(segment -> segment.matches("(?s)\\.{0,2}|.*[/\\\\;].*"))
                                    && !form.value().contains("//"));
        }
    }

    private static Stream<String> segmentsOf(PathContainer path) {
        return path.elements().stream()
                .filter(PathContainer.PathSegment.class::isInstance)
                .map(segment -> ((PathContainer.PathSegment) segment).valueToMatch());
    }

    @Provide
    Arbitrary<List<String>> disguisedSlashes() {
        return Arbitraries.of("/", "//", "/./", "/%2e/", "%2F", "%5C", "\\", ";a=b/", "/;a/", "/.;a/", "%3Ba%2f")
                .list()
                .ofSize(3);
    }

    @Property(seed = SEED, tries = 300)
    void howeverItsSlashesAreWrittenAPathIsReadAsItself(@ForAll("disguisedSlashes") List<String> slashes) {
        String path = "/shop" + slashes.get(0) + "orders" + slashes.get(1) + "1" + slashes.get(2);

        assertThat(forms(path)).extracting(PathContainer::value).contains("/shop/orders/1");
        assertThat(PathForms.hasParentSegment(PathContainer.parsePath(path))).isFalse();
        assertThat(PathForms.hasParentSegment(PathContainer.parsePath(path + ".%2E" + slashes.get(0))))
                .isTrue();
    }
}
