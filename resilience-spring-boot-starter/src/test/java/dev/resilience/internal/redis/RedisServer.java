package dev.resilience.internal.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A real server on loopback, which can be killed, paused and started again. -Dredis.server names another program. */
public final class RedisServer implements AutoCloseable {
    private static final String PROGRAM = System.getProperty("redis.server", "redis-server");
    private static final int BUS_OFFSET = 10_000;
    private static final int MAX_PORT = 65_535;

    public final int port = freePort();
    final Path directory;
    private final List<String> options;
    private Process process;

    /** Each option is a line of redis.conf. */
    public RedisServer(String... options) {
        require();
        this.options = List.of(options);
        try {
            directory = Files.createTempDirectory("redis");
            Files.write(
                    directory.resolve("redis.conf"),
                    Stream.concat(Stream.of("bind 127.0.0.1", "port " + port, "save \"\""), Stream.of(options))
                            .toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        start();
    }

    /** Skips the test if Redis is not installed, but fails it when CI is true. */
    static void require() {
        boolean present = Stream.of(PROGRAM, "redis-cli")
                .allMatch(name -> Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .anyMatch(directory ->
                                Files.isExecutable(Path.of(directory).resolve(name))));
        String reason = "redis-server and redis-cli must be on the PATH";
        assertThat(present || !"true".equals(System.getenv("CI"))).as(reason).isTrue();
        assumeTrue(present, reason);
    }

    /** A cluster's bus listens 10,000 ports higher, which Redis 6.2 cannot change, so that port is free too. */
    static int freePort() {
        return IntStream.generate(() -> tryPort(0))
                .limit(100)
                .filter(port -> port > 0 && port + BUS_OFFSET <= MAX_PORT && tryPort(port + BUS_OFFSET) > 0)
                .findFirst()
                .orElseThrow();
    }

    private static int tryPort(int port) {
        try (ServerSocket socket = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        } catch (IOException taken) {
            return -1;
        }
    }

    static void eventually(Callable<Boolean> condition) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(20))
                .atMost(Duration.ofSeconds(60))
                .until(condition);
    }

    void start() {
        List<String> command =
                new ArrayList<>(List.of(PROGRAM, directory.resolve("redis.conf").toString()));
        if (options.stream().anyMatch(option -> option.startsWith("sentinel"))) {
            command.add("--sentinel");
        }
        try {
            process = new ProcessBuilder(command)
                    .directory(directory.toFile())
                    .redirectErrorStream(true)
                    .redirectOutput(directory.resolve("log").toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        eventually(() -> cli("ping").matches("PONG|NOAUTH.*|LOADING.*"));
    }

    String cli(String... arguments) {
        return run(Stream.concat(Stream.of("redis-cli", "-p", "" + port), Stream.of(arguments))
                .toArray(String[]::new));
    }

    static String run(String... command) {
        try {
            Process run = new ProcessBuilder(command).redirectErrorStream(true).start();
            return new String(run.getInputStream().readAllBytes(), UTF_8).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    List<String> keys(String pattern) {
        return cli("keys", pattern).lines().toList();
    }

    /** How often the limit script has run. Of the other scripts that read the time, one calls ZCARD and one TTL. */
    long decisions() {
        String statistics = cli("info", "commandstats");
        return calls("time", statistics) - calls("zcard", statistics) - calls("ttl", statistics);
    }

    private static long calls(String command, String statistics) {
        Matcher calls = Pattern.compile("cmdstat_" + command + ":calls=(\\d+)").matcher(statistics);
        return calls.find() ? Long.parseLong(calls.group(1)) : 0;
    }

    /** The manual's ACL, as a line of redis.conf. The user is shop, and the password is secret. */
    static String userOfTheManual() {
        try {
            Matcher rules =
                    Pattern.compile("ACL SETUSER ([^`]+)```").matcher(Files.readString(Path.of("../docs/cluster.md")));
            assertThat(rules.find()).isTrue();
            return "user " + rules.group(1).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    String address() {
        return "127.0.0.1:" + port;
    }

    public String setting() {
        return "spring.data.redis.url=redis://" + address();
    }

    void pause() {
        signal("STOP");
    }

    void resume() {
        signal("CONT");
    }

    private void signal(String name) {
        assertThat(run("sh", "-c", "kill -" + name + " " + process.pid())).isEmpty();
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
        FileSystemUtils.deleteRecursively(directory.toFile());
    }
}
