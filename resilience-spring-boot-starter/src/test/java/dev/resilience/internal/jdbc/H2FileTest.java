package dev.resilience.internal.jdbc;

import java.nio.file.Path;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

class H2FileTest {
    @TempDir
    static Path folder;

    /** With no write delay, a commit or rollback writes on the caller's thread, where an interrupt closes the file. */
    private static String onFile(String name) {
        return "jdbc:h2:" + folder.resolve(name) + ";WRITE_DELAY=0";
    }

    @Nested
    class Statements extends StatementsContract {
        @Override
        String url() {
            return onFile("statements");
        }
    }

    @Nested
    class Commits extends CommitsContract {
        @Override
        String url() {
            return onFile("commits");
        }
    }
}
