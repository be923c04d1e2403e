package dev.resilience.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Helps tests to find and run the real programs that they need. */
public final class Programs {
    private Programs() {}

    public static Optional<Path> onPath(String... names) {
        return Stream.of(names)
                .flatMap(name -> Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .map(directory -> Path.of(directory, name)))
                .filter(Files::isExecutable)
                .findFirst();
    }

    /** Fails with the reason when CI is true, and otherwise skips the test with it. */
    public static void require(boolean present, String reason) {
        assertThat(present || !"true".equals(System.getenv("CI"))).as(reason).isTrue();
        assumeTrue(present, reason);
    }

    /** A loopback port that is free now, for a program that cannot choose its own. */
    public static int freePort() throws IOException {
        try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return free.getLocalPort();
        }
    }

    /** Sends a signal to processes that the test has started. Those that have ended meanwhile are skipped. */
    static void signal(String name, Stream<ProcessHandle> processes) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "kill -" + name + " \"$@\"", "sh"));
        List<Long> ids = processes.map(ProcessHandle::pid).toList();
        ids.forEach(id -> command.add(id.toString()));
        new ProcessBuilder(command).start().waitFor();
        if (name.equals("STOP")) { // A process goes on until the thread that takes the signal is scheduled.
            await().pollDelay(Duration.ZERO)
                    .pollInterval(Duration.ofMillis(1))
                    .until(() -> ids.stream().noneMatch(Programs::runs));
        }
    }

    private static boolean runs(long id) {
        try {
            return Files.readString(Path.of("/proc/" + id + "/status")).matches("(?s).*State:\\s+[RSD].*");
        } catch (IOException endedOrNotLinux) {
            return false;
        }
    }

    /** Writes a self-signed server.crt and its server.key, which only the directory's owner can read. */
    static void createCertificate(Path directory) throws IOException, InterruptedException {
        require(onPath("openssl").isPresent(), "openssl is not installed");
        String command =
                "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -out server.crt -keyout server.key";
        Process openssl = new ProcessBuilder(command.split(" "))
                .directory(directory.toFile())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        assertThat(openssl.waitFor()).as(command).isZero();
        Files.setOwner(directory.resolve("server.key"), Files.getOwner(directory));
    }

    public static boolean isRoot() {
        return "root".equals(System.getProperty("user.name"));
    }
}
