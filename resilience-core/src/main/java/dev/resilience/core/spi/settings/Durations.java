package dev.resilience.core.spi.settings;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads and writes times such as {@code 500ms}, {@code 1.5 seconds}, {@code 1m30s}, {@code 5秒} and {@code PT2S}. */
public final class Durations {
    private static final Duration MAX_DURATION = Duration.ofDays(3650);
    private static final Pattern PART = Pattern.compile("\\G\\s*(\\d+(?:\\.\\d+)?|\\.\\d+)\\s*(\\p{L}+)");
    private static final Pattern ZERO = Pattern.compile("0+");
    private static final Pattern NUMBER = Pattern.compile("\\d++(\\.\\d+)?|\\.\\d+");

    private enum Unit {
        D(86_400_000_000_000L, "d|days?|天|日"),
        H(3_600_000_000_000L, "h|hrs?|hours?|[个個]?小[时時]|[时時]"),
        M(60_000_000_000L, "m|mins?|minutes?|分[钟鐘]?"),
        S(1_000_000_000L, "s|secs?|seconds?|秒[钟鐘]?"),
        MS(1_000_000L, "ms|msecs?|millis?|milliseconds?|毫秒"),
        US(1_000L, "us|\u03bcs|micros?|microseconds?|微秒"), // NFKC turns the micro sign into this Greek letter.
        NS(1L, "ns|nanos?|nanoseconds?|[纳納]秒");

        final long nanos;
        final Pattern words;

        Unit(long nanos, String words) {
            this.nanos = nanos;
            this.words = Pattern.compile(words);
        }
    }

    private Durations() {}

    /**
     * Reads a duration from 0 to 3650 days. Only zero may have no unit.
     *
     * @throws IllegalArgumentException if the text is not such a duration
     */
    public static Duration parse(String typed) {
        String text = Text.fold(typed).strip().toLowerCase(Locale.ROOT);
        if (text.contains("-")) {
            throw new IllegalArgumentException("a time cannot be negative.");
        }
        if (ZERO.matcher(text).matches()) {
            return Duration.ZERO;
        }
        if (NUMBER.matcher(text).matches()) {
            String number = Text.excerpt(text);
            throw new IllegalArgumentException("the unit is missing. Write " + number + "ms or " + number + "s.");
        }
        Duration duration = text.startsWith("p") ? iso(text) : sum(text);
        if (duration.compareTo(MAX_DURATION) > 0) {
            throw new IllegalArgumentException("a time can be at most " + format(MAX_DURATION) + ".");
        }
        return duration;
    }

    private static Duration iso(String text) {
        try {
            return Duration.parse(text);
        } catch (DateTimeParseException e) {
            throw notATime();
        }
    }

    private static Duration sum(String text) {
        BigDecimal nanos = BigDecimal.ZERO;
        int end = -1;
        for (Matcher part = PART.matcher(text); part.find(); end = part.end()) {
            Unit unit = Stream.of(Unit.values())
                    .filter(each -> each.words.matcher(part.group(2)).matches())
                    .findFirst()
                    .orElseThrow(Durations::notATime);
            nanos = nanos.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit.nanos)));
        }
        if (end != text.length()) {
            throw notATime();
        }
        return Duration.ofNanos(nanos.min(BigDecimal.valueOf(Long.MAX_VALUE)).longValue());
    }

    private static IllegalArgumentException notATime() {
        return new IllegalArgumentException("this is not a time. Write one such as 500ms, 2s, 10m, 1h or 1d.");
    }

    /** Writes a duration in the largest unit that needs no fraction. */
    public static String format(Duration duration) {
        long nanos = duration.toNanos();
        Unit unit = Unit.NS;
        for (Unit each : Unit.values()) {
            if (nanos % each.nanos == 0) {
                unit = each;
                break;
            }
        }
        return nanos == 0 ? "0" : nanos / unit.nanos + unit.name().toLowerCase(Locale.ROOT);
    }
}
