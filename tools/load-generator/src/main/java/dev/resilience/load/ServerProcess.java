package dev.resilience.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A Spring Boot application in a JVM of its own on a free loopback port. It ends when this JVM does. */
public final class ServerProcess implements AutoCloseable {
    private static final Pattern PORT = Pattern.compile("started on port (\\d+)\\D");
    private static final Path NICE = Path.of("/usr/bin/nice");
    private static final Duration START_UP = Duration.ofMinutes(3);

    private final Process process;
    private final Thread hook;
    private final InetSocketAddress address;

    /** Starts a server from our own class path. */
    public ServerProcess(boolean nice, List<String> jvmOptions, Class<?> main, List<String> arguments, Path log)
            throws IOException, InterruptedException {
        this(nice, jvmOptions, System.getProperty("java.class.path"), main, arguments, log);
    }

    /** Returns once the port is open. A {@code nice} server runs at the lowest CPU priority, if the system allows. */
    public ServerProcess(
            boolean nice, List<String> jvmOptions, String classPath, Class<?> main, List<String> arguments, Path log)
            throws IOException, InterruptedException {
        this(nice, jvmOptions, classPath, List.of(main.getName()), arguments, log);
    }

    /** Starts a server with {@code java -jar}. */
    public ServerProcess(List<String> jvmOptions, Path jar, List<String> arguments, Path log)
            throws IOException, InterruptedException {
        this(false, jvmOptions, "", List.of("-jar", jar.toString()), arguments, log);
    }

    private ServerProcess(
            boolean nice,
            List<String> jvmOptions,
            String classPath,
            List<String> program,
            List<String> arguments,
            Path log)
            throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        if (nice && Files.isExecutable(NICE)) {
            // A server with hundreds of busy threads would starve the generator, which would then send less load.
            command.addAll(List.of(NICE.toString(), "-n", "19"));
        }
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(jvmOptions);
        command.addAll(program);
        command.addAll(List.of("--server.address=127.0.0.1", "--server.port=0"));
        command.addAll(arguments);
        Files.createDirectories(log.toAbsolutePath().resolve("..").normalize());
        ProcessBuilder builder =
                new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().put("CLASSPATH", classPath);
        process = builder.start();
        hook = new Thread(process::destroyForcibly);
        Runtime.getRuntime().addShutdownHook(hook);
        address = new InetSocketAddress(InetAddress.getLoopbackAddress(), awaitPort(process, log));
    }

    private static int awaitPort(Process process, Path log) throws IOException, InterruptedException {
        for (long start = System.nanoTime(); process.isAlive() && System.nanoTime() - start < START_UP.toNanos(); ) {
            Matcher port = PORT.matcher(Files.readString(log, ISO_8859_1));
            if (port.find()) {
                return Integer.parseInt(port.group(1));
            }
            Thread.sleep(20);
        }
        process.destroyForcibly();
        throw new IOException("The server did not start. Its log is " + log);
    }

    public InetSocketAddress address() {
        return address;
    }

    public Process process() {
        return process;
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
        Runtime.getRuntime().removeShutdownHook(hook);
    }
}
