package dev.resilience.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.springframework.util.FileSystemUtils;

/** A RabbitMQ node of the test's own, in a temporary directory and on free loopback ports. Its user is "guest". */
public final class ThrowawayRabbit implements AutoCloseable {
    /** Debian's script on the path would run the system's node. */
    private static final Path DEBIAN = Path.of("/usr/lib/rabbitmq/bin/rabbitmq-server");

    private final List<Process> processes = new ArrayList<>();
    private final Path home;
    private final int port;

    /** Starts the node, with more lines for its {@code rabbitmq.conf}. */
    public ThrowawayRabbit(String... settings) throws IOException {
        Optional<Path> server =
                Optional.of(DEBIAN).filter(Files::isExecutable).or(() -> Programs.onPath("rabbitmq-server"));
        Optional<Path> epmd = Programs.onPath("epmd");
        Programs.require(server.isPresent() && epmd.isPresent(), "rabbitmq-server is not installed");
        home = Files.createTempDirectory("throwaway-rabbit");
        port = Programs.freePort();
        Files.writeString(
                home.resolve("rabbitmq.conf"),
                "listeners.tcp.1 = 127.0.0.1:" + port + "\n" + String.join("\n", settings) + "\n");
        Files.writeString(home.resolve("enabled_plugins"), "[].\n");
        try {
            start(epmd.orElseThrow(), server.orElseThrow());
        } catch (IOException | RuntimeException | AssertionError e) {
            close();
            throw e;
        }
    }

    private void start(Path epmd, Path server) throws IOException {
        // Without a port mapper of its own, Erlang would leave one running as a daemon.
        String epmdPort = String.valueOf(Programs.freePort());
        run(new ProcessBuilder(epmd.toString(), "-port", epmdPort, "-address", "127.0.0.1"), "epmd.log");
        ProcessBuilder node = new ProcessBuilder(server.toString());
        Map<String, String> environment = node.environment();
        environment.put("HOME", home.toString());
        environment.put("ERL_EPMD_PORT", epmdPort);
        environment.put("ERL_EPMD_ADDRESS", "127.0.0.1");
        environment.put("RABBITMQ_NODENAME", "throwaway" + port + "@localhost");
        environment.put("RABBITMQ_DIST_PORT", String.valueOf(Programs.freePort()));
        environment.put("RABBITMQ_LOGS", "-");
        // The broker looks for late acknowledgements at each tick, which by default is once a minute.
        environment.put(
                "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS",
                "-kernel inet_dist_use_interface {127,0,0,1} -rabbit channel_tick_interval 500");
        Map.of(
                        "RABBITMQ_CONFIG_FILE", "rabbitmq.conf",
                        "RABBITMQ_CONF_ENV_FILE", "rabbitmq-env.conf",
                        "RABBITMQ_ENABLED_PLUGINS_FILE", "enabled_plugins",
                        "RABBITMQ_MNESIA_BASE", "data",
                        "RABBITMQ_LOG_BASE", "log")
                .forEach(
                        (name, file) -> environment.put(name, home.resolve(file).toString()));
        Process started = run(node, "node.log");
        await().atMost(Duration.ofMinutes(2))
                .until(() -> !started.isAlive() || log().contains("Server startup complete"));
        assertThat(started.isAlive()).as(log()).isTrue();
    }

    private Process run(ProcessBuilder builder, String log) throws IOException {
        Process process = builder.directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(home.resolve(log).toFile())
                .start();
        processes.add(process);
        return process;
    }

    public int port() {
        return port;
    }

    /** What the node has logged so far. */
    public String log() throws IOException {
        return Files.readString(home.resolve("node.log"));
    }

    @Override
    public void close() throws IOException {
        for (Process process : processes) {
            List<ProcessHandle> children = process.descendants().toList();
            children.forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
        }
        FileSystemUtils.deleteRecursively(home);
    }
}
