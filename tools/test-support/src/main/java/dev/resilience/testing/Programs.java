package dev.resilience.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the real programs that some tests need. */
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

    /** Sends a signal to processes that the test has started. Those that have ended meanwhile are skipped. */
    static void signal(String name, Stream<ProcessHandle> processes) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>(List.of("sh", "-c", "kill -" + name + " \"$@\"", "sh"));
        processes.forEach(process -> command.add(String.valueOf(process.pid())));
        new ProcessBuilder(command).start().waitFor();
    }

    public static boolean isRoot() {
        return "root".equals(System.getProperty("user.name"));
    }
}
