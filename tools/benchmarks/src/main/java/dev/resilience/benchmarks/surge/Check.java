package dev.resilience.benchmarks.surge;

import java.math.BigDecimal;

/** A measured figure beside its target, which is empty if it has none. */
record Check(String what, double figure, String target, boolean met, boolean higherIsBetter) {
    static Check atLeast(String what, double figure, double least) {
        return new Check(what, figure, ">= " + plain(least), figure >= least, true);
    }

    static Check atMost(String what, double figure, double most) {
        return new Check(what, figure, "<= " + plain(most), figure <= most, false);
    }

    /** A figure with no target, of which more is better. */
    static Check note(String what, double figure) {
        return new Check(what, figure, "", true, true);
    }

    /** A figure with no target, of which less is better. */
    static Check cost(String what, double figure) {
        return new Check(what, figure, "", true, false);
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    /** The worse of two runs. A figure that could not be measured is the worst. */
    Check worse(Check other) {
        return Double.isNaN(figure) || (higherIsBetter ? figure <= other.figure : figure >= other.figure)
                ? this
                : other;
    }
}
