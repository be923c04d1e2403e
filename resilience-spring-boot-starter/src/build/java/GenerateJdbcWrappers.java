import com.sun.source.util.JavacTask;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.type.TypeKind;
import javax.lang.model.util.ElementFilter;
import javax.lang.model.util.Elements;
import javax.tools.ToolProvider;

/**
 * Generates the methods of the JDBC wrappers that only forward a call, so that they need neither handwritten code nor
 * reflection. The build runs it before it compiles. Each generated class extends a handwritten one, and leaves out the
 * methods that are {@code public final} there.
 *
 * <p>Its arguments are the root of the sources, the root of the output, and the Java release whose JDBC is wrapped.
 */
class GenerateJdbcWrappers {
    private static final String PACKAGE = "dev.resilience.internal.jdbc";

    /** A wrapper of the JDBC interface {@code type} extends {@code base}, whose constructor takes a {@code parent}. */
    private record Wrapper(String type, String base, String parent) {}

    private static final List<Wrapper> WRAPPERS = List.of(
            new Wrapper("Connection", "WatchedConnection", "ConnectionWatchdog"),
            new Wrapper("DatabaseMetaData", "WatchedMetaData", "WatchedConnection"),
            new Wrapper("Statement", "WatchedStatement", "WatchedConnection"),
            new Wrapper("PreparedStatement", "WatchedStatement", "WatchedConnection"),
            new Wrapper("CallableStatement", "WatchedStatement", "WatchedConnection"),
            new Wrapper("ResultSet", "WatchedResultSet", "JdbcWrapper"));

    /** JDBC lets other threads call these while a statement runs. */
    private static final Set<String> FROM_ANY_THREAD = Set.of("cancel", "abort", "isClosed");

    /** The methods that read a column or set a parameter. */
    private static final Pattern ACCESSOR = Pattern.compile("ResultSet\\.(get.*|wasNull)|PreparedStatement\\.set.*");

    /** The result types that may be the driver's own objects, and do I/O themselves. */
    private static final Pattern UNWATCHED = Pattern.compile("T|Object|Blob|N?Clob|SQLXML|InputStream|Reader");

    private static final Pattern DECLARED = Pattern.compile("public final [^(=]*?(\\w+)\\(");

    public static void main(String[] args) throws IOException {
        Path sources = Path.of(args[0], PACKAGE.split("\\."));
        Path output = Files.createDirectories(Path.of(args[1], PACKAGE.split("\\.")));
        Elements elements = ((JavacTask) ToolProvider.getSystemJavaCompiler()
                        .getTask(null, null, null, List.of("--release", args[2]), null, null))
                .getElements();
        for (Wrapper wrapper : WRAPPERS) {
            String bases = Files.readString(sources.resolve("JdbcWrapper.java"))
                    + Files.readString(sources.resolve(wrapper.base + ".java"));
            Set<String> declared =
                    DECLARED.matcher(bases).results().map(found -> found.group(1)).collect(Collectors.toSet());
            String methods = ElementFilter.methodsIn(
                            elements.getAllMembers(elements.getTypeElement("java.sql." + wrapper.type)))
                    .stream()
                    .filter(method -> method.getEnclosingElement().toString().startsWith("java.sql."))
                    .filter(method -> !method.getModifiers().contains(Modifier.STATIC))
                    .filter(method -> !declared.contains(method.getSimpleName().toString()))
                    .map(GenerateJdbcWrappers::method)
                    .sorted()
                    .collect(Collectors.joining());
            String source = type(wrapper, methods);
            Path file = output.resolve("Forwarding" + wrapper.type + ".java");
            if (!Files.exists(file) || !Files.readString(file).equals(source)) { // A newer file would be recompiled.
                Files.writeString(file, source);
            }
        }
    }

    private static String type(Wrapper wrapper, String methods) {
        return """
                package %1$s;

                @javax.annotation.processing.Generated("GenerateJdbcWrappers")
                @org.jspecify.annotations.NullUnmarked
                @SuppressWarnings({"deprecation", "all"})
                public final class Forwarding%2$s extends %3$s implements java.sql.%2$s {
                    private final java.sql.%2$s target;

                    Forwarding%2$s(java.sql.%2$s target, %4$s parent) {
                        super(parent);
                        this.target = target;
                    }

                    @Override
                    java.sql.%2$s target() {
                        return target;
                    }
                %5$s}
                """.formatted(PACKAGE, wrapper.type, wrapper.base, wrapper.parent, methods);
    }

    private static String method(ExecutableElement method) {
        List<String> types =
                method.getParameters().stream().map(each -> each.asType().toString()).toList();
        String parameters = IntStream.range(0, types.size())
                .mapToObj(i -> types.get(i) + " p" + i)
                .collect(Collectors.joining(", "));
        String arguments = IntStream.range(0, types.size()).mapToObj(i -> "p" + i).collect(Collectors.joining(", "));
        return "\n    @Override\n    public %s%s %s(%s)%s {\n%s    }\n"
                .formatted(
                        method.getTypeParameters().isEmpty() ? "" : "<T> ",
                        method.getReturnType(),
                        method.getSimpleName(),
                        parameters,
                        method.getThrownTypes().isEmpty() ? "" : " throws " + method.getThrownTypes().get(0),
                        body(method, "target." + method.getSimpleName() + "(" + arguments + ")").indent(8));
    }

    private static String body(ExecutableElement method, String call) {
        String name = method.getSimpleName().toString();
        String result = method.getReturnType().toString().replaceAll(".*\\.", "");
        String returning = method.getReturnType().getKind() == TypeKind.VOID ? "" : "return ";
        String sql = method.getParameters().isEmpty() || name.equals("createStatement") ? "null" : "p0";
        if (FROM_ANY_THREAD.contains(name) || method.getThrownTypes().isEmpty()) {
            return returning + call + ";";
        }
        if (result.endsWith("Statement")) {
            return "return watched(open(() -> " + call + "), " + sql + ");";
        }
        if (name.startsWith("execute")) {
            String send = name.endsWith("Batch") ? "sendBatch(" : "send(" + sql + ", ";
            return "return " + wrapResult(result, send + "() -> " + call + ")") + ";";
        }
        boolean accessor = ACCESSOR.matcher(method.getEnclosingElement().getSimpleName() + "." + name).matches();
        return """
                boolean outermost = %s;
                try {
                    %s;
                } catch (%s e) {
                    throw failed(outermost, e);
                } catch (RuntimeException e) {
                    throw failed(outermost, e);
                } finally {
                    watchdog.end(outermost);
                }""".formatted(
                        accessor ? "watchdog.beginAccess()" : "begin()",
                        returning + wrapResult(result, call),
                        method.getThrownTypes().get(0));
    }

    private static String wrapResult(String result, String call) {
        if (result.equals("ResultSet") || result.equals("DatabaseMetaData")) {
            return "watched(" + call + ")";
        }
        return UNWATCHED.matcher(result).matches() ? "expose(" + call + ")" : call;
    }
}
