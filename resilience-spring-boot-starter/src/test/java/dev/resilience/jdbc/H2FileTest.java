package dev.resilience.jdbc;

import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;

class H2FileTest extends DatabaseContract {
    @TempDir
    static Path folder;

    /** With no write delay, a commit or rollback writes on the caller's thread, where an interrupt closes the file. */
    @Override
    String url() {
        return "jdbc:h2:" + folder.resolve("shop") + ";WRITE_DELAY=0";
    }
}
