package dev.resilience.core.spi.settings;

import java.math.BigDecimal;

/** A percentage from 0 to 100. */
public record Percent(double value) {
    /** Throws {@link IllegalArgumentException} if the value is out of range. */
    public Percent {
        if (!(value >= 0 && value <= 100)) {
            throw new IllegalArgumentException("a percentage must be from 0% to 100%.");
        }
        value = Math.abs(value); // Negative zero would not equal zero.
    }

    /** Reads {@code 50%} or {@code 50}. A number up to 1 needs the sign, since it could be meant as a fraction. */
    public static Percent valueOf(String typed) {
        String text = Text.fold(typed).strip();
        boolean hasSign = text.endsWith("%");
        String number = text.replaceFirst("%$", "").strip();
        if (!number.matches("-?(\\d++\\.?\\d*|\\.\\d+)")) {
            throw new IllegalArgumentException("this is not a percentage. Write one such as 50%.");
        }
        Percent percent = new Percent(Double.parseDouble(number));
        if (!hasSign && percent.value > 0 && percent.value <= 1) {
            throw new IllegalArgumentException("the unit is missing. Write "
                    + new BigDecimal(number).movePointRight(2).toPlainString() + "% or " + percent + ".");
        }
        return percent;
    }

    /** Whether {@code part} is at least this percentage of {@code whole}. */
    public boolean isReachedBy(long part, long whole) {
        return part * 100.0 >= value * whole;
    }

    @Override
    public String toString() {
        return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString() + "%";
    }
}
