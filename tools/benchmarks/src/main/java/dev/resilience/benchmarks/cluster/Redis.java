package dev.resilience.benchmarks.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.testing.Programs;
import java.io.IOException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A redis-server of the benchmark's own, on loopback. */
final class Redis implements AutoCloseable {
    final int port;
    private Process process;

    Redis() throws IOException, InterruptedException {
        port = Programs.freePort();
        process = launch();
        Runtime.getRuntime().addShutdownHook(new Thread(this::close));
    }

    private Process launch() throws IOException, InterruptedException {
        Process started = new ProcessBuilder("redis-server", "--bind", "127.0.0.1", "--port", "" + port, "--save", "")
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        while (!cli("ping").startsWith("PONG")) {
            if (!started.isAlive()) {
                throw new IOException("redis-server did not start");
            }
            Thread.sleep(10);
        }
        return started;
    }

    void restart() throws IOException, InterruptedException {
        process = launch();
    }

    String cli(String command) throws IOException {
        Process cli = new ProcessBuilder(("redis-cli -p " + port + " " + command).split(" "))
                .redirectErrorStream(true)
                .start();
        return new String(cli.getInputStream().readAllBytes(), UTF_8);
    }

    /** Totals since the start. {@code commands} are those that clients sent, and not those inside scripts. */
    record Totals(double commands, double cpuSeconds, double bytes) {}

    Totals totals() throws IOException {
        String info = cli("info all");
        double scripts = number(info, "cmdstat_eval:calls=") + number(info, "cmdstat_evalsha:calls=");
        // Bucket4j sends a GET before each script, and that script holds one GET more. Ours hold none.
        double gets = number(info, "cmdstat_get:calls=") - number(info, "cmdstat_eval:calls=");
        return new Totals(
                scripts + Math.max(0, gets),
                number(info, "used_cpu_sys:") + number(info, "used_cpu_user:"),
                number(info, "used_memory:"));
    }

    static double number(String info, String label) {
        Matcher found = Pattern.compile(label + "([\\d.]+)").matcher(info);
        return found.find() ? Double.parseDouble(found.group(1)) : 0;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }
}
