package dev.resilience.benchmarks.calls;

import dev.resilience.benchmarks.Jdk;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Generates a bean with many guarded methods, and code that calls each of them from a call site of its own. */
final class ManyMethods {
    static final int COUNT = 200;

    private static final Path FOLDER = Path.of("tools/benchmarks/target/many-methods");

    private ManyMethods() {}

    static String nameOf(int method) {
        return "method" + method;
    }

    /** @param annotations their source, with {@code %1$s} for the method's name */
    static Class<?> generate(String annotations) {
        String source = """
                public class ManyBean {
                    %s
                    public record Caller(ManyBean bean) implements java.util.function.IntConsumer {
                        public void accept(int method) {
                            int result = switch (method) { %s default -> -1; };
                            if (result != method) throw new IllegalStateException();
                        }
                    }
                }
                """.formatted(
                forEach(annotations + " public int %1$s() { return %2$d; }"), forEach("case %2$d -> bean.%1$s();"));
        try {
            Path file = Files.writeString(Files.createDirectories(FOLDER).resolve("ManyBean.java"), source);
            Jdk.run("javac", "-proc:none", "-cp", System.getProperty("java.class.path"), file.toString());
            return new URLClassLoader(new URL[] {FOLDER.toUri().toURL()}).loadClass("ManyBean");
        } catch (IOException | ClassNotFoundException e) {
            throw new IllegalStateException(e);
        }
    }

    private static String forEach(String format) {
        return IntStream.range(0, COUNT)
                .mapToObj(method -> format.formatted(nameOf(method), method))
                .collect(Collectors.joining("\n"));
    }

    static IntConsumer caller(Object bean) {
        try {
            Class<?> caller = bean.getClass().getClassLoader().loadClass("ManyBean$Caller");
            return (IntConsumer) caller.getConstructors()[0].newInstance(bean);
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException(e);
        }
    }
}
