package dev.resilience.internal.changes;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.resilience.changes.ChangeStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.LogFactory;

/** Writes a new file, syncs it and renames it over the old one, so that a crash always leaves one complete file. */
record FileStore(Path path) implements ChangeStore {
    /** A file lock keeps out other processes only. */
    private static final ReentrantLock WRITING = new ReentrantLock();

    @Override
    public String scope() {
        return "Changes are for this instance, and are kept in a file across restarts.";
    }

    @Override
    public String read() {
        try {
            return Files.readString(path);
        } catch (NoSuchFileException e) {
            return "";
        } catch (IOException e) {
            throw new UncheckedIOException(e.toString(), e);
        }
    }

    @Override
    public boolean replace(String expected, String next) {
        WRITING.lock();
        try {
            Path folder = Objects.requireNonNull(path.toAbsolutePath().getParent());
            if (!Files.isDirectory(folder)) {
                Files.createDirectories(folder);
            }
            try (FileChannel lock = FileChannel.open(Path.of(path + ".lock"), CREATE, WRITE)) {
                lock.lock();
                if (!read().equals(expected)) {
                    return false;
                }
                Path written = Files.writeString(Path.of(path + ".new"), next, CREATE, WRITE, TRUNCATE_EXISTING, SYNC);
                Files.move(written, path, StandardCopyOption.ATOMIC_MOVE);
                sync(folder);
                return true;
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e.toString(), e);
        } finally {
            WRITING.unlock();
        }
    }

    /**
     * Makes the rename survive a power failure. The rename is already done, so an error here must not fail the change.
     */
    private static void sync(Path folder) {
        try (FileChannel channel = FileChannel.open(folder)) {
            channel.force(true);
        } catch (IOException e) {
            LogFactory.getLog(FileStore.class).debug("This platform cannot sync a folder", e);
        }
    }

    @Override
    public String toString() {
        return path.toAbsolutePath().toString();
    }
}
