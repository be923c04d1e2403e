package dev.resilience.benchmarks.calls;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.benchmarks.Jdk;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;

/**
 * Starts generated applications in fresh JVMs, with the starter and without it, in turn. Without it, an application
 * that has guarded methods gets an advisor that does nothing, so that it pays for the same proxies.
 *
 * <p>With no argument it runs every case. {@code short} runs the first. Otherwise give the number of rounds, and then
 * the names of cases.
 */
public final class StartUp {
    private record Case(String title, GeneratedApplication application) {}

    /** Milliseconds from the launch of the JVM. */
    private record Times(long started, long served, long scraped) {}

    private static final List<Case> CASES = List.of(
            new Case("1,000 guarded methods", new GeneratedApplication("methods", 100, 0, 0, 0)),
            new Case("no guarded method", new GeneratedApplication("none", 0, 1, 0, 0)),
            new Case("20 guarded methods among 2,000 beans", new GeneratedApplication("beans", 2, 2000, 0, 0)),
            new Case("1,000 guarded methods, 500 entries", new GeneratedApplication("entries", 100, 0, 500, 0)),
            new Case("500 HTTP rules", new GeneratedApplication("rules", 0, 1, 0, 500)),
            new Case("10,000 guarded methods", new GeneratedApplication("many", 1000, 0, 0, 0)));

    private static final String NO_STARTER = "--spring.autoconfigure.exclude="
            + "dev.resilience.autoconfigure.ResilienceAutoConfiguration,"
            + "dev.resilience.internal.bootstrap.DisabledResilienceAutoConfiguration";

    private StartUp() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        List<String> words = List.of(arguments);
        words = words.equals(List.of("short")) ? List.of("7", "methods") : words.isEmpty() ? List.of("3") : words;
        List<String> names = CASES.stream().map(each -> each.application.name()).toList();
        if (!words.get(0).matches("[1-9]\\d{0,3}") || !names.containsAll(words.subList(1, words.size()))) {
            throw new IllegalArgumentException("Give short, or the number of rounds and then any of " + names);
        }
        GeneratedApplication.packLibraries();
        System.out.println("| Path | Ours | Without the starter | Ratio |\n|---|---|---|---|");
        for (Case each : CASES) {
            if (words.size() == 1 || words.contains(each.application.name())) {
                compare(each, Integer.parseInt(words.get(0)));
            }
        }
    }

    private static void compare(Case each, int rounds) throws IOException, InterruptedException {
        each.application.build();
        List<Times> ours = new ArrayList<>();
        List<Times> bare = new ArrayList<>();
        for (int start = 0; start < 2 * rounds; start++) {
            boolean guarded = start % 4 == 1 || start % 4 == 2; // The sides take turns at going first.
            (guarded ? ours : bare).add(start(each.application, guarded));
        }
        print("Start-up, " + each.title, ours, bare, Times::started);
        print("The same, to the first reply", ours, bare, Times::served);
        print("The same, to the first scrape", ours, bare, Times::scraped);
    }

    private static void print(String path, List<Times> ours, List<Times> bare, ToLongFunction<Times> time) {
        double own = median(ours, time);
        double other = median(bare, time);
        System.out.printf("| %s | %.2f s | %.2f s | %.2f |%n", path, own / 1000, other / 1000, own / other);
    }

    private static double median(List<Times> all, ToLongFunction<Times> time) {
        long[] sorted = all.stream().mapToLong(time).sorted().toArray();
        return (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2.0;
    }

    private static Times start(GeneratedApplication application, boolean guarded)
            throws IOException, InterruptedException {
        boolean proxied = application.guardedBeans() > 0;
        List<String> command =
                new ArrayList<>(List.of(Jdk.java(), "-cp", application.classPath(guarded || proxied), "app.Main"));
        command.addAll(proxied && !guarded ? List.of("advisor", NO_STARTER) : List.of("plain"));
        long launch = System.nanoTime();
        Process child = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try {
            String port = child.inputReader(UTF_8).readLine();
            long started = millisSince(launch);
            Calls.expect(port != null && get(port, "/api/r0/call").equals("1 " + proxied));
            long served = millisSince(launch);
            String scrape = get(port, "/actuator/prometheus");
            long scraped = millisSince(launch);
            // Each limit and each breaker has one meter of this outcome.
            Calls.expect(scrape.lines()
                            .filter(line -> line.startsWith("resilience_calls") && line.contains("\"refused\""))
                            .count()
                    == (guarded ? application.guards() : 0));
            return new Times(started, served, scraped);
        } finally {
            child.destroyForcibly().waitFor();
        }
    }

    private static String get(String port, String path) throws IOException {
        try (InputStream body =
                URI.create("http://127.0.0.1:" + port + path).toURL().openStream()) {
            return new String(body.readAllBytes(), UTF_8);
        }
    }

    private static long millisSince(long start) {
        return (System.nanoTime() - start) / 1_000_000;
    }
}
