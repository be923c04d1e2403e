package dev.resilience.benchmarks.surge;

import java.math.BigDecimal;
import java.util.Locale;

/** A measured figure beside its target. */
record Check(String what, double figure, String target, boolean met) {
    static Check atLeast(String what, double figure, double least) {
        return new Check(what, figure, "at least " + plain(least), figure >= least);
    }

    static Check atMost(String what, double figure, double most) {
        return new Check(what, figure, "at most " + plain(most), figure <= most);
    }

    static Check note(String what, double figure) {
        return new Check(what, figure, "", true);
    }

    private static String plain(double number) {
        return BigDecimal.valueOf(number).stripTrailingZeros().toPlainString();
    }

    String line() {
        String verdict = target.isEmpty() ? "" : met ? "met" : "MISSED";
        return String.format(Locale.ROOT, "  %-52s %9.2f  %-14s %s", what, figure, target, verdict)
                .stripTrailing();
    }
}
