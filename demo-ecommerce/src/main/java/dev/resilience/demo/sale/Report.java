package dev.resilience.demo.sale;

import static dev.resilience.demo.sale.Drill.AFTER;
import static dev.resilience.demo.sale.Drill.BEFORE;
import static dev.resilience.demo.sale.Drill.SURGE;
import static dev.resilience.demo.sale.FlashSale.ACTIONS;

import dev.resilience.demo.sale.FlashSale.Action;
import dev.resilience.load.Chart;
import dev.resilience.load.Outcome;
import dev.resilience.load.Results;
import dev.resilience.load.Slice;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The drill's two sales side by side, as one page that needs no other file. */
record Report(Results unprotected, Results guarded) {
    String verdict() {
        Slice without = purchases(unprotected);
        Slice with = purchases(guarded);
        return String.format(
                Locale.ROOT,
                "Of %d purchases tried during the sale, the unprotected shop completed %d and the protected shop %d.",
                with.count(),
                without.count(Outcome.SERVED),
                with.count(Outcome.SERVED));
    }

    private static Slice purchases(Results results) {
        return results.between(BEFORE, BEFORE + SURGE).of(FlashSale.PURCHASE.name());
    }

    String success() {
        return byPriority()
                .outcomes(
                        "A flash sale in the demo shop",
                        String.format(
                                Locale.ROOT,
                                "From %,d to %,d visits a second, on a pool of 10 connections. Shoppers hang up after"
                                        + " 1 s. The figures are for the surge.",
                                ACTIONS.stream().mapToInt(Action::calm).sum(),
                                ACTIONS.stream().mapToInt(Action::peak).sum()));
    }

    private Chart byPriority() {
        Chart chart = chart();
        row(chart, "P0", "P0  core path", "browse, cart, order, pay");
        row(chart, "P1", "P1  important", "order history");
        row(chart, "P2", "P2  helpful", "comments, stock, recommendations");
        row(chart, "P3", "P3  extra", "similar, recently viewed, tracking");
        return chart;
    }

    private Chart byFeature() {
        Chart chart = chart();
        for (Action each : ACTIONS) {
            row(
                    chart,
                    each.name(),
                    each.name(),
                    each.priority() + ", from " + each.calm() + " to " + each.peak() + "/s");
        }
        return chart;
    }

    private static Chart chart() {
        return new Chart(BEFORE, BEFORE + SURGE, BEFORE + SURGE + AFTER, List.of("Unprotected", "Protected"));
    }

    private void row(Chart chart, String flows, String label, String note) {
        chart.row(
                label, note, List.of(unprotected.all().of(flows), guarded.all().of(flows)));
    }

    String page() {
        String warnings = Stream.concat(
                        unprotected.shortfall().map("Unprotected: "::concat).stream(),
                        guarded.shortfall().map("Protected: "::concat).stream())
                .map(warning -> "<p class=warning>" + warning + "</p>")
                .collect(Collectors.joining());
        String named = guarded.all().degraded().entrySet().stream()
                .map(each -> String.format(Locale.ROOT, "%s (%,d)", Chart.escape(each.getKey()), each.getValue()))
                .collect(Collectors.joining(", "));
        return """
                <!doctype html>
                <html lang=en><meta charset=utf-8><meta name=viewport content="width=device-width">
                <title>Flash sale drill</title>
                <style>
                  body { font: 15px/1.5 Helvetica, Arial, sans-serif; color: #1f2933; max-width: 960px; margin: 2em auto }
                  h1, p { margin: .6em 24px } h1 { font-size: 26px; line-height: 1.25 }
                  svg { max-width: 100%%; margin-top: 1.5em } .warning { background: #fff3c4; padding: .6em }
                </style>
                <h1>%s</h1>
                <p>The same shop met the same crowd twice: with <code>resilience.enabled=false</code>, and then with the
                starter on. Shedding was given priorities and no numbers.</p>
                %s%s%s%s
                <p>Named in the protected shop's <code>Degraded</code> headers: %s.</p>
                <p>Arrivals are Poisson, from a fixed seed, and do not wait for the shop. Latency counts from the moment
                at which a visit was due. A purchase is three requests within one second: cart, order and payment. Each use
                of the database holds a connection for 15 to 40 ms. The shop and the crowd shared %d processors, on Java %d.</p>
                """.formatted(
                        verdict(),
                        warnings,
                        success(),
                        byPriority()
                                .latency(
                                        "How long shoppers waited",
                                        "Milliseconds on a logarithmic scale, up to the 1,000 at which they hang up. Refusals are left out."),
                        byFeature().outcomes("What was degraded", "The same visits, feature by feature."),
                        named.isEmpty() ? "nothing" : named,
                        Runtime.getRuntime().availableProcessors(),
                        Runtime.version().feature());
    }
}
