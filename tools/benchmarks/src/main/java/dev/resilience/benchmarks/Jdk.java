package dev.resilience.benchmarks;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.spi.ToolProvider;

/** The running JDK's tools and heap. */
public final class Jdk {
    private Jdk() {}

    /** The path of the {@code java} launcher. */
    public static String java() {
        return Path.of(System.getProperty("java.home"), "bin", "java").toString();
    }

    /** Runs a tool such as {@code javac} or {@code jar} in this JVM, and throws if it fails. */
    public static void run(String tool, String... arguments) {
        int status = ToolProvider.findFirst(tool).orElseThrow().run(System.err, System.err, arguments);
        if (status != 0) {
            throw new IllegalStateException(tool + " ended with status " + status);
        }
    }

    /** The bytes in use after a garbage collection. */
    public static long usedHeap() {
        System.gc();
        return ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    }
}
