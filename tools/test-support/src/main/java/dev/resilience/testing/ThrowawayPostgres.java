package dev.resilience.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.springframework.util.FileSystemUtils;

/** A PostgreSQL server, which can also be a JUnit extension. */
public final class ThrowawayPostgres implements ThrowawayDatabase, BeforeAllCallback, AfterAllCallback {
    private Path programs;
    private Path home;
    private int port;
    private boolean tls;

    /** Makes it offer TLS, which pgjdbc then uses unless its URL says otherwise. */
    public ThrowawayPostgres withTls() {
        tls = true;
        return this;
    }

    public String url() {
        return urlAt(port);
    }

    /** The address of this server behind a relay. */
    public static String urlAt(int port) {
        return "jdbc:postgresql://127.0.0.1:" + port + "/postgres";
    }

    @Override
    public int port() {
        return port;
    }

    /** With {@code crash}, the server ends at once and recovers from its log. */
    public void restart(boolean crash) throws Exception {
        run("pg_ctl", "-D", "data", "-l", "server.log", "-m", crash ? "immediate" : "fast", "-w", "restart");
    }

    /** The postmaster stops first, so that it starts no process that is then missed. */
    @Override
    public void freeze() throws Exception {
        Programs.signal("STOP", postmaster().stream());
        Programs.signal("STOP", postmaster().stream().flatMap(ProcessHandle::children));
    }

    @Override
    public void thaw() throws Exception {
        Programs.signal("CONT", postmaster().stream().flatMap(all -> Stream.concat(all.children(), Stream.of(all))));
    }

    private Optional<ProcessHandle> postmaster() throws IOException {
        return ProcessHandle.of(Long.parseLong(
                Files.readAllLines(home.resolve("data/postmaster.pid")).get(0)));
    }

    @Override
    public void beforeAll(ExtensionContext context) throws Exception {
        start();
    }

    @Override
    public void start() throws Exception {
        File[] debian = new File("/usr/lib/postgresql").listFiles();
        Optional<Path> initdb = Stream.ofNullable(debian)
                .flatMap(Stream::of)
                .map(version -> version.toPath().resolve("bin/initdb"))
                .filter(Files::isExecutable)
                .findAny()
                .or(() -> Programs.onPath("initdb"));
        Programs.require(initdb.isPresent(), "PostgreSQL's initdb is not installed");
        programs = initdb.orElseThrow().toRealPath().getParent();
        home = Files.createTempDirectory("throwaway-postgres");
        if (Programs.isRoot()) {
            Files.setOwner(
                    home, home.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody"));
        }
        port = Programs.freePort();
        run("initdb", "-D", "data", "-U", "shop", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync");
        if (tls) {
            Programs.createCertificate(home.resolve("data"));
        }
        Files.writeString(
                home.resolve("data/postgresql.auto.conf"),
                "port = " + port + "\nlisten_addresses = '127.0.0.1'\nunix_socket_directories = ''\nfsync = off\n"
                        + "max_connections = 600\nssl = " + tls + "\n");
        run("pg_ctl", "-D", "data", "-l", "server.log", "-w", "start");
    }

    @Override
    public void afterAll(ExtensionContext context) throws Exception {
        stop();
    }

    @Override
    public void stop() throws Exception {
        if (home != null) {
            if (Files.exists(home.resolve("data/postmaster.pid"))) {
                thaw();
                run("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop");
            }
            FileSystemUtils.deleteRecursively(home);
        }
    }

    private void run(String program, String... arguments) throws Exception {
        // PostgreSQL must run as an unprivileged user.
        List<String> command =
                new ArrayList<>(Programs.isRoot() ? List.of("runuser", "-u", "nobody", "--") : List.of());
        command.add(programs.resolve(program).toString());
        Collections.addAll(command, arguments);
        Path output = home.resolve("output.log");
        int exit = new ProcessBuilder(command)
                .directory(home.toFile())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start()
                .waitFor();
        assertThat(exit).as(Files.readString(output)).isZero();
    }
}
