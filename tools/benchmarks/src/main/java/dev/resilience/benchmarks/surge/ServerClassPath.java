package dev.resilience.benchmarks.surge;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** The server's class path. It has one servlet container, as an application has, and any build of our libraries. */
final class ServerClassPath {
    static final Path TARGET = Path.of("tools", "benchmarks", "target");

    private static final List<String> MODULES = List.of("resilience-core", "resilience-spring-boot-starter");
    private static final Pattern TOMCAT = Pattern.compile("(spring-boot.*-tomcat|tomcat-embed-(core|websocket))-.*");
    private static final Pattern JETTY = Pattern.compile("(spring-boot-)?jetty-.*");

    private ServerClassPath() {}

    /** The compiled libraries of a checkout. */
    static List<Path> libraries(Path checkout) {
        return MODULES.stream()
                .map(module -> checkout.resolve(module).resolve("target").resolve("classes"))
                .toList();
    }

    static String of(Path checkout, boolean jetty) throws IOException {
        List<String> entries = new ArrayList<>(List.of(TARGET.resolve("classes").toString()));
        libraries(checkout).forEach(classes -> entries.add(classes.toString()));
        for (String entry :
                Files.readString(TARGET.resolve("surge-classpath")).strip().split(File.pathSeparator, -1)) {
            boolean ours = MODULES.stream()
                    .anyMatch(module -> entry.contains(File.separator + module + File.separator + "target"));
            if (!ours
                    && !(jetty ? TOMCAT : JETTY)
                            .matcher(new File(entry).getName())
                            .matches()) {
                entries.add(entry);
            }
        }
        return String.join(File.pathSeparator, entries);
    }
}
