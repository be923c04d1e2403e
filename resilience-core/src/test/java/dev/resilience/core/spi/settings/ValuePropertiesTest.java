package dev.resilience.core.spi.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.resilience.core.Kind;
import dev.resilience.core.ManualTime;
import dev.resilience.core.Priority;
import dev.resilience.core.RefusedException;
import dev.resilience.core.Resilience;
import dev.resilience.core.internal.breaker.WindowSize;
import dev.resilience.core.internal.ratelimit.Rate;
import dev.resilience.core.spi.GuardKind;
import java.lang.reflect.InvocationTargetException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Assertions;

/** Any text gives a value, or a mistake in our own words. */
class ValuePropertiesTest {
    private static final List<Class<?>> TYPES = List.of(
            Rate.class,
            Duration.class,
            Percent.class,
            WindowSize.class,
            Per.class,
            int.class,
            boolean.class,
            Mode.class,
            Priority.class,
            List.class);

    private static final Arbitrary<String> NUMBERS = Arbitraries.of(
            "0",
            "-0",
            "1",
            "-1",
            "007",
            "0.5",
            ".5",
            "1.",
            "0.01",
            "1.2.3",
            "1,000",
            "1_0",
            "100",
            "3650",
            "999999.99",
            "2147483647",
            "2147483648",
            "9223372036854775807",
            "0.0000000001",
            "1e9",
            "１０",
            "٣",
            "²",
            "NaN");

    private static final Arbitrary<String> WORDS = Arbitraries.of(
            "",
            " ",
            "/",
            " per ",
            "%",
            "％",
            "ns",
            "ms",
            "s",
            "m",
            "h",
            "d",
            "P",
            "PT",
            "S",
            "qps",
            "calls",
            "次",
            "每",
            "秒",
            "#",
            "header:",
            "ip",
            "true",
            "off",
            ".",
            ",",
            ";",
            "$",
            "[",
            "\\",
            "-",
            "+",
            "\n",
            "\0",
            "\u200b",
            "\u0301",
            "\ud83d",
            "🎉",
            "ﷺ",
            "java.lang.Error",
            "java.lang.String");

    /** What the JDK says when our own checks have missed something. */
    private static final String FOREIGN_MESSAGE =
            "(?is).*(For input string|overflow|out of bounds|out of range|cannot be parsed|Cannot invoke|/ by zero|: null$).*";

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.oneOf(
                Arbitraries.oneOf(NUMBERS, WORDS).list().ofMaxSize(6).map(pieces -> String.join("", pieces)),
                Combinators.combine(NUMBERS, WORDS).as(String::concat),
                Combinators.combine(NUMBERS, NUMBERS, WORDS).as((count, time, unit) -> count + "/" + time + unit),
                Arbitraries.strings().ofMaxLength(12));
    }

    private static void assertIsOurMistake(Throwable thrown) {
        assertThat(thrown).isInstanceOf(IllegalArgumentException.class);
        assertThat(thrown.getMessage()).endsWith(".").doesNotMatch(FOREIGN_MESSAGE);
        if (thrown.getCause() instanceof InvocationTargetException fromValueOf) {
            assertThat(fromValueOf.getCause()).isExactlyInstanceOf(IllegalArgumentException.class);
        }
    }

    private static void check(Class<?> type, String text) {
        Throwable thrown = catchThrowable(() -> Values.parse(type, text));
        if (thrown != null) {
            assertIsOurMistake(thrown);
        } else {
            Object value = Values.parse(type, text);
            assertThat(Values.parse(type, Values.format(value)))
                    .as(type.getName())
                    .isEqualTo(value);
        }
    }

    @Property(seed = "14", tries = 3000)
    void anyTextIsAMistakeOrAValueThatItsCleanFormGivesAgain(@ForAll("texts") String text) {
        TYPES.forEach(type -> check(type, text));
    }

    /** The bound is far above linear time. It catches a pattern that backtracks without end. */
    @Property(seed = "14", tries = 60, shrinking = ShrinkingMode.OFF)
    void theLongestTextEndsToo(
            @ForAll("texts") String start, @ForAll("texts") String piece, @ForAll("texts") String end) {
        int room = Values.MAX_LENGTH - start.length() - end.length();
        String text = start + piece.repeat(room / Math.max(1, piece.length())) + end;
        Assertions.assertTimeoutPreemptively(Duration.ofSeconds(10), () -> TYPES.forEach(type -> check(type, text)));
    }

    @Property(seed = "14", tries = 500)
    void everyRateAndDurationCanBeWrittenAndReadBack(
            @ForAll @IntRange(min = 1) int count,
            @ForAll @LongRange(min = 1, max = 3650 * 86_400_000_000_000L) long nanos) {
        Duration period = Duration.ofNanos(nanos);
        assertThat(Durations.parse(Durations.format(period))).isEqualTo(period);
        assertThat(Durations.parse(period.toString())).isEqualTo(period);
        Rate rate = new Rate((int) Math.min(count, nanos), period);
        assertThat(Rate.valueOf(rate.toString())).isEqualTo(rate);
    }

    record Definition(Kind kind, Map<String, String> settings) {}

    /** Each value is valid by itself and at the edge of its range, so that it reaches the checks of the whole record. */
    @Provide
    Arbitrary<Definition> extremeDefinitions() {
        Map<Class<?>, List<String>> extremes = Map.of(
                Rate.class, List.of("1/3650d", "1000000000/s", "2147483647/3650d", "1/ns"),
                Duration.class, List.of("0", "1ns", "1ms", "3650d"),
                Percent.class, List.of("0%", "0.000001%", "100%"),
                WindowSize.class, List.of("1", "100000", "1ms", "3650d"),
                int.class, List.of("-2147483648", "0", "1", "2147483647"),
                Integer.class, List.of("-2147483648", "0", "1", "2147483647"));
        return Combinators.combine(Arbitraries.of(Kind.class), Arbitraries.randoms())
                .as((kind, random) -> {
                    Map<String, String> settings = new HashMap<>();
                    for (Schema.Key key : GuardKind.of(kind).schema().keys()) {
                        List<String> values = key.type().isEnum()
                                ? Stream.of(key.type().getEnumConstants())
                                        .map(Values::format)
                                        .toList()
                                : extremes.get(key.type());
                        if (values != null && (!key.required().isEmpty() || random.nextInt(3) == 0)) {
                            settings.put(
                                    key.name() + (key.map() ? ".gold" : ""), values.get(random.nextInt(values.size())));
                        }
                    }
                    return new Definition(kind, settings);
                });
    }

    @Property(seed = "14", tries = 1500, shrinking = ShrinkingMode.OFF)
    void extremeSettingsAreAMistakeOrAGuardThatServesOrRefuses(@ForAll("extremeDefinitions") Definition definition) {
        try (Resilience resilience = Resilience.create(new ManualTime())) {
            Throwable thrown = catchThrowable(() -> {
                resilience.define(definition.kind(), "it", definition.settings());
                resilience.guard("it");
            });
            if (thrown != null) {
                assertIsOurMistake(thrown);
                return;
            }
            CompletableFuture<String> call =
                    resilience.guard("it").callAsync(() -> CompletableFuture.completedFuture("served"));
            assertThat(call).isDone();
            Throwable failure = catchThrowable(call::join);
            if (failure != null) {
                assertThat(failure).hasCauseInstanceOf(RefusedException.class);
            }
        }
    }

    @Property(seed = "14", tries = 1000)
    void anyKeyAndValueOfAChangeIsTakenOrIsAMistake(
            @ForAll("keyStarts") String start, @ForAll("texts") String rest, @ForAll("texts") String value) {
        try (Resilience resilience = Resilience.create(new ManualTime())) {
            resilience.define(Kind.RATE_LIMIT, "it", Map.of("rate", "1/s"));
            Throwable thrown = catchThrowable(() -> resilience.change(start + rest, value));
            if (thrown != null) {
                assertThat(thrown).isInstanceOf(IllegalArgumentException.class);
                assertThat(thrown.getMessage()).isNotBlank().doesNotMatch(FOREIGN_MESSAGE);
            }
        }
    }

    @Provide
    Arbitrary<String> keyStarts() {
        return Arbitraries.of(
                "",
                "degradation",
                "degradation.",
                "rate-limits",
                "rate-limits.",
                "rate-limits.it",
                "rate-limits.it.",
                "rate-limits.it.tiers.");
    }
}
