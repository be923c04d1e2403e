package dev.resilience.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/** A MariaDB server with the database "shop", which offers TLS. The user "shop" is an ordinary one, and "admin" may do anything. */
public final class ThrowawayMariaDb implements ThrowawayDatabase {
    private static final Path DEBIAN = Path.of("/usr/sbin/mariadbd");

    private Path home;
    private Process server;
    private int port;

    @Override
    public void start() throws Exception {
        Optional<Path> mariadbd =
                Optional.of(DEBIAN).filter(Files::isExecutable).or(() -> Programs.onPath("mariadbd"));
        Optional<Path> install = Programs.onPath("mariadb-install-db");
        Programs.require(mariadbd.isPresent() && install.isPresent(), "MariaDB's server is not installed");
        home = Files.createTempDirectory("throwaway-mariadb");
        port = Programs.freePort();
        assertThat(run(install.orElseThrow(), "--skip-test-db", "--force").waitFor())
                .as(log())
                .isZero();
        Path users = Files.writeString(home.resolve("users.sql"), """
                create database shop;
                create user shop@'127.0.0.1', admin@'127.0.0.1';
                grant all on shop.* to shop@'127.0.0.1';
                grant all on *.* to admin@'127.0.0.1';
                """);
        Programs.createCertificate(home);
        server = run(
                mariadbd.orElseThrow(),
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--socket=" + home.resolve("socket"),
                "--init-file=" + users,
                "--ssl-cert=" + home.resolve("server.crt"),
                "--ssl-key=" + home.resolve("server.key"),
                "--max-connections=700",
                "--skip-name-resolve");
        await().atMost(Duration.ofMinutes(1)).until(() -> log().contains("ready for connections") || !server.isAlive());
        assertThat(server.isAlive()).as(log()).isTrue();
    }

    private Process run(Path program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(
                program.toString(),
                "--no-defaults",
                "--datadir=" + home.resolve("data"),
                "--user=" + System.getProperty("user.name"),
                "--innodb-buffer-pool-size=16M",
                "--innodb-log-file-size=8M",
                "--innodb-flush-log-at-trx-commit=0"));
        Collections.addAll(command, arguments);
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(home.resolve("output.log").toFile())
                .start();
    }

    private String log() throws IOException {
        return Files.readString(home.resolve("output.log"));
    }

    @Override
    public int port() {
        return port;
    }

    @Override
    public void freeze() throws Exception {
        Programs.signal("STOP", Stream.of(server.toHandle()));
    }

    @Override
    public void thaw() throws Exception {
        Programs.signal("CONT", Stream.of(server.toHandle()));
    }

    @Override
    public void stop() throws Exception {
        if (server != null) {
            server.destroyForcibly().waitFor();
        }
        FileSystemUtils.deleteRecursively(home);
    }
}
