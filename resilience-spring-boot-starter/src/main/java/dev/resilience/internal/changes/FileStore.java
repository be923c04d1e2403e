package dev.resilience.internal.changes;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.SYNC;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.resilience.changes.ChangeStore;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/**
 * Writes a new file, syncs it and renames it over the old one, so that a crash always leaves one complete file.
 *
 * <p>The new file is {@code <path>.new}, and the lock is held on {@code <path>.lock}, so the folder must be writable.
 */
record FileStore(Path path) implements ChangeStore {
    /** A file lock keeps out other processes only. */
    private static final ReentrantLock WRITING = new ReentrantLock();

    private static final Log LOG = LogFactory.getLog(FileStore.class);

    /** A frozen process keeps its lock. The wait is bounded because it also blocks local changes and expiries. */
    private static final Duration MAX_LOCK_WAIT = Duration.ofSeconds(2);

    private static final Duration LOCK_POLL = Duration.ofMillis(5);

    /** The most symbolic links that Linux follows in one path. */
    private static final int MAX_LINKS = 40;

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
        } catch (CharacterCodingException e) {
            throw new UncheckedIOException("it is not UTF-8 text", e);
        } catch (IOException e) {
            throw new UncheckedIOException(e.toString(), e);
        }
    }

    @Override
    public boolean replace(String expected, String next) {
        boolean interrupted = Thread.interrupted(); // An interrupt would close the file channels.
        WRITING.lock();
        try {
            Path file = target();
            Path folder = Objects.requireNonNull(file.getParent());
            createFolder(folder);
            try (FileChannel lock = FileChannel.open(Path.of(file + ".lock"), CREATE, WRITE)) {
                acquire(lock, file);
                if (!read().equals(expected)) {
                    return false;
                }
                Path written = Files.writeString(Path.of(file + ".new"), next, CREATE, WRITE, TRUNCATE_EXISTING, SYNC);
                copyPermissions(file, written);
                Files.move(written, file, StandardCopyOption.ATOMIC_MOVE);
                sync(folder);
                return true;
            }
        } catch (IOException e) {
            // Closing the lock comes after the rename, and NFS can report an error for a rename that it has done.
            if (read().equals(next)) {
                return true;
            }
            throw new UncheckedIOException(e.toString(), e);
        } finally {
            WRITING.unlock();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** A rename would replace a symbolic link, and not the file that it leads to. That file may not exist yet. */
    private Path target() throws IOException {
        Path file = path.toAbsolutePath();
        for (int i = 0; i < MAX_LINKS && Files.isSymbolicLink(file); i++) {
            file = file.resolveSibling(Files.readSymbolicLink(file));
        }
        return file;
    }

    /** A new folder survives a power failure only once its parent is synced. */
    private static void createFolder(Path folder) throws IOException {
        Path parent = folder.getParent();
        if (parent != null && !Files.isDirectory(folder)) {
            createFolder(parent);
            Files.createDirectories(folder);
            sync(parent);
        }
    }

    private static void acquire(FileChannel lock, Path file) throws IOException {
        long start = System.nanoTime();
        while (!tryLock(lock)) {
            if (System.nanoTime() - start > MAX_LOCK_WAIT.toNanos()) {
                throw new IOException(
                        "another application has held " + file + ".lock for over " + MAX_LOCK_WAIT.toSeconds() + " s");
            }
            LockSupport.parkNanos(LOCK_POLL.toNanos());
        }
    }

    private static boolean tryLock(FileChannel lock) throws IOException {
        try {
            return lock.tryLock() != null;
        } catch (OverlappingFileLockException heldByAnotherApplicationInThisJvm) {
            return false;
        }
    }

    /** The document names users, so an operator may have restricted it. Some mounts refuse every chmod. */
    private static void copyPermissions(Path from, Path to) throws IOException {
        if (Files.exists(from) && Files.getFileAttributeView(from, PosixFileAttributeView.class) != null) {
            Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(from);
            if (!permissions.equals(Files.getPosixFilePermissions(to))) {
                Files.setPosixFilePermissions(to, permissions);
            }
        }
    }

    /** Makes a folder's entries survive a power failure. They are already visible, so an error is only logged. */
    private static void sync(Path folder) {
        boolean opened = false;
        try (FileChannel channel = FileChannel.open(folder)) {
            opened = true;
            channel.force(true);
        } catch (IOException e) {
            if (opened) {
                LOG.warn("Could not sync " + folder + ", so a power failure may undo the latest change: " + e);
            } else {
                LOG.debug("This platform cannot open a folder to sync it", e);
            }
        }
    }

    @Override
    public String toString() {
        return path.toAbsolutePath().toString();
    }
}
