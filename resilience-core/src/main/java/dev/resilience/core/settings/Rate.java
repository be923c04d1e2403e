package dev.resilience.core.settings;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A count in a period. */
public record Rate(int count, Duration period) {
    private static final Pattern FORM = Pattern.compile(
            "([\\d_,]+(?:\\.\\d+)?)\\s*(?:r|req|requests|calls)?\\s*(?:/|per\\b)\\s*(.+)", Pattern.CASE_INSENSITIVE);

    public Rate {
        if (count < 1 || period.toNanos() < count) {
            throw new IllegalArgumentException("a rate must be above zero, and at most 1000000000/s.");
        }
    }

    /** Reads {@code 100/s}, {@code 60 per minute}, {@code 5/10s} or {@code 0.5/s}. */
    public static Rate valueOf(String text) {
        Matcher form = FORM.matcher(text.strip());
        if (!form.matches()) {
            throw new IllegalArgumentException("a rate is a count and a period, such as 100/s, 60/m or 5/10s.");
        }
        String unit = form.group(2);
        Duration period = Durations.parse(unit.matches("(?i)[a-zµ]+") ? "1" + unit : unit);
        int point = form.group(1).indexOf('.');
        if (point < 0) {
            return new Rate(Values.count(form.group(1)), period);
        }
        if (!form.group(1).matches("\\d{1,6}\\.\\d{1,2}")) {
            throw new IllegalArgumentException("write the count as a whole number, such as 1000/s or 1/10s.");
        }
        BigInteger hundredths = new BigDecimal(form.group(1)).movePointRight(2).toBigInteger();
        int common = hundredths.gcd(BigInteger.valueOf(100)).intValue();
        return new Rate(
                hundredths.intValue() / common,
                Durations.parse(period.multipliedBy(100 / common).toString()));
    }

    @Override
    public String toString() {
        return count + "/" + Durations.format(period).replaceFirst("^1(?=\\D)", "");
    }
}
