package dev.resilience.demo.sale;

import dev.resilience.load.Chart;
import dev.resilience.load.Outcome;
import dev.resilience.load.Results;
import dev.resilience.load.ServerProcess;
import dev.resilience.load.Slice;
import dev.resilience.shop.ShopApplication;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;

/** Holds the same flash sale in two fresh shops, one without the starter and one with it, and writes a report. */
public final class Drill {
    // The phases of the sale, in seconds.
    static final int BEFORE = 6;
    static final int SURGE = 15;
    static final int AFTER = 7;

    private static final Path OUTPUT = Path.of("target", "drill");

    private Drill() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Report report = new Report(sale("unprotected", false), sale("protected", true));
        Files.writeString(OUTPUT.resolve("flash-sale.svg"), report.success());
        Path page = Files.writeString(OUTPUT.resolve("report.html"), report.page());
        System.out.printf("%n%s%nThe report is %s%n", report.verdict(), page.toUri());
    }

    private static Results sale(String name, boolean guarded) throws IOException, InterruptedException {
        System.out.printf("%nStarting the %s shop (resilience.enabled=%s)...%n", name, guarded);
        try (ServerProcess shop = new ServerProcess(
                false,
                // As under spring-boot:run. The optimizing compiler would take longer than the sale does.
                List.of("-XX:TieredStopAtLevel=1", "-Xmx1g"),
                ShopApplication.class,
                List.of("--resilience.enabled=" + guarded, "--shop.slow-database=true", "--shop.password-cost=4"),
                OUTPUT.resolve(name + ".log"))) {
            System.out.println("Logging in and warming up...");
            FlashSale sale = new FlashSale(shop.address().getPort(), false);
            sale.warmUp();
            System.out.println("second  visits/s   answered in time:   P0      P1      P2      P3   by a fallback");
            Results results = sale.run(BEFORE, SURGE, AFTER, Drill::progress);
            results.shortfall().ifPresent(System.out::println);
            return results;
        }
    }

    /** Prints the latest second whose visits have all ended. */
    private static void progress(int now, Results soFar) {
        int second = now - 2;
        if (second < 0) {
            return;
        }
        Slice slice = soFar.between(second, second + 1);
        boolean sale = second >= BEFORE && second < BEFORE + SURGE;
        StringBuilder line = new StringBuilder(
                String.format(Locale.ROOT, "%6d  %8d   %-14s", second, slice.count(), sale ? "flash sale" : ""));
        for (String priority : FlashSale.PRIORITIES) {
            line.append(String.format("%8s", Chart.percent(slice.of(priority).answered())));
        }
        System.out.println(line.append(String.format("%16s", Chart.percent(slice.percent(Outcome.DEGRADED)))));
    }
}
