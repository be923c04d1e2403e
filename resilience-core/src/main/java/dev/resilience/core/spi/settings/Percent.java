package dev.resilience.core.spi.settings;

import java.math.BigDecimal;

/** A share, from 0 to 100. */
public record Percent(double value) {
    public Percent {
        if (!(value >= 0 && value <= 100)) {
            throw new IllegalArgumentException("a percentage must be from 0% to 100%.");
        }
    }

    /** Reads {@code 50%} or {@code 50}. A bare number up to 1 could be a fraction, so it is refused. */
    public static Percent valueOf(String typed) {
        String text = Text.fold(typed).strip();
        boolean signed = text.endsWith("%");
        String number = text.replaceFirst("%$", "").strip();
        if (!number.matches("-?(\\d++\\.?\\d*|\\.\\d+)")) {
            throw new IllegalArgumentException("this is not a percentage. Write one such as 50%.");
        }
        Percent percent = new Percent(Double.parseDouble(number));
        if (!signed && percent.value > 0 && percent.value <= 1) {
            throw new IllegalArgumentException("the unit is missing. Write "
                    + new BigDecimal(number).movePointRight(2).toPlainString() + "% or " + percent + ".");
        }
        return percent;
    }

    public boolean isReachedBy(long part, long whole) {
        return part * 100.0 >= value * whole;
    }

    @Override
    public String toString() {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString() + "%";
    }
}
