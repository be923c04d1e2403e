package dev.resilience.core.internal.ratelimit;

import dev.resilience.core.spi.settings.Durations;
import dev.resilience.core.spi.settings.Text;
import dev.resilience.core.spi.settings.Values;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A count in a period. */
public record Rate(int count, Duration period) {
    private static final String COUNT = "(?<count>[\\d_,]++(?:\\.\\d++)?)\\s*+";
    private static final String CALLS = "(?:r|req|requests|calls|次|[个個]|[条條]|[笔筆]|[个個]?(?:请求|請求))?\\s*+";

    /** The accepted forms, in order: 100/s and 100次每秒; 100 QPS; 每秒100次. */
    private static final List<Pattern> FORMS = Stream.of(
                    COUNT + CALLS + "(?:/\\s*+每?|per\\b|每)\\s*+(?<period>.+)",
                    COUNT + "[qtr]p(?<period>[smh])",
                    "每\\s*+(?<period>\\d*+\\s*+\\p{L}++)\\s*+" + COUNT + CALLS)
            .map(form -> Pattern.compile(form, Pattern.CASE_INSENSITIVE))
            .toList();

    private static final Pattern WORD = Pattern.compile("\\p{L}+");

    public Rate {
        if (count < 1 || period.toNanos() < count) {
            throw new IllegalArgumentException("a rate must be above zero, and at most 1000000000/s.");
        }
    }

    /** Reads {@code 100/s}, {@code 60 per minute}, {@code 5/10s}, {@code 0.5/s}, {@code 100 QPS} or {@code 100次/分钟}. */
    public static Rate valueOf(String typed) {
        String text = Text.fold(typed).strip();
        Matcher form = FORMS.stream()
                .map(each -> each.matcher(text))
                .filter(Matcher::matches)
                .findFirst()
                .orElseThrow(() ->
                        new IllegalArgumentException("a rate is a count and a period, such as 100/s, 60/m or 5/10s."));
        String unit = form.group("period");
        Duration period = Durations.parse(WORD.matcher(unit).matches() ? "1" + unit : unit);
        String count = form.group("count");
        if (!count.contains(".")) {
            return new Rate(Values.count(count), period);
        }
        if (!count.matches("\\d{1,6}\\.\\d{1,2}")) {
            throw new IllegalArgumentException("write the count as a whole number, such as 1000/s or 1/10s.");
        }
        BigInteger hundredths = new BigDecimal(count).movePointRight(2).toBigInteger();
        int common = hundredths.gcd(BigInteger.valueOf(100)).intValue();
        return new Rate(
                hundredths.intValue() / common,
                Durations.parse(period.multipliedBy(100 / common).toString()));
    }

    @Override
    public String toString() {
        String time = Durations.format(period);
        boolean isOneUnit = time.charAt(0) == '1' && Character.isLetter(time.charAt(1));
        return count + "/" + (isOneUnit ? time.substring(1) : time);
    }
}
