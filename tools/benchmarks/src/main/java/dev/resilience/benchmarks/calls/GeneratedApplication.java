package dev.resilience.benchmarks.calls;

import dev.resilience.benchmarks.Jdk;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.FileSystemUtils;

/**
 * Writes, compiles and packs an application for {@link StartUp}: Spring MVC on Tomcat, with the actuator and Prometheus.
 * Each bean has ten methods, and each guarded method has a limit and a breaker of its own.
 *
 * @param entries how many of the limits have an entry in application.yml
 * @param rules how many HTTP rules there are, each with a limit of its own
 */
record GeneratedApplication(String name, int guardedBeans, int plainBeans, int entries, int rules) {
    private static final int METHODS = 10;
    private static final Path TARGET = Path.of("tools/benchmarks/target");

    /** What such an application has. The other benchmarks' libraries would add their own work to both sides. */
    private static final Pattern WEB_LIBRARIES = Pattern.compile(
            "(spring-(aop|beans|context|core|expression|web|webmvc)-\\d|spring-boot-(?!.*(netty|jetty|reactor|webflux|codec))"
                    + "|micrometer-|prometheus-|HdrHistogram|tomcat-embed|jackson-(annotations|core-3|databind-3)|snakeyaml"
                    + "|logback|slf4j-api|log4j-api|.*-to-slf4j|commons-logging|jakarta.annotation|jspecify).*");

    private static final Pattern STARTER_LIBRARIES = Pattern.compile("(aspectjweaver|context-propagation|ipaddress).*");
    private static final List<String> MODULES = List.of("resilience-core", "resilience-spring-boot-starter");

    private static final String MAIN = """
            package app;

            import org.springframework.aop.support.*;
            import org.springframework.aop.support.annotation.*;
            import org.springframework.boot.*;
            import org.springframework.boot.autoconfigure.*;
            import org.springframework.web.bind.annotation.*;

            @SpringBootApplication(proxyBeanMethods = false)
            public class Main {
                public static void main(String[] arguments) {
                    SpringApplication application = new SpringApplication(Main.class);
                    if (arguments[0].equals("advisor")) {
                        application.addInitializers((org.springframework.context.support.GenericApplicationContext context) ->
                                context.registerBean(org.springframework.aop.Advisor.class, Idle::advisor));
                    }
                    var context = application.run(arguments);
                    System.out.println(context.getEnvironment().getProperty("local.server.port"));
                }
            }

            class Idle {
                static org.springframework.aop.Advisor advisor() {
                    return new DefaultPointcutAdvisor(
                            new AnnotationMatchingPointcut(null, dev.resilience.annotation.RateLimited.class, true),
                            (org.aopalliance.intercept.MethodInterceptor) invocation -> invocation.proceed());
                }
            }

            @RestController
            record Front(Bean0 bean) {
                @GetMapping("/api/r0/call")
                String call() {
                    return bean.call0() + " " + AopUtils.isAopProxy(bean);
                }
            }
            """;

    private static final String SETTINGS = """
            server: {port: 0, address: 127.0.0.1, shutdown: immediate}
            logging.level.root: "off"
            spring.main.banner-mode: "off"
            management.endpoints.web.exposure.include: health,prometheus
            """;

    /** How many limits and breakers it has. */
    int guards() {
        return guardedBeans * METHODS * 2 + rules;
    }

    /** Packs our two libraries, since an application loads them from jars. */
    static void packLibraries() throws IOException {
        Files.createDirectories(TARGET.resolve("start-up"));
        MODULES.forEach(module -> pack(Path.of(module, "target", "classes"), jar(module)));
    }

    void build() throws IOException {
        Path folder = TARGET.resolve("start-up").resolve(name);
        FileSystemUtils.deleteRecursively(folder);
        Path classes = Files.createDirectories(folder.resolve("classes"));
        String beans = IntStream.range(0, guardedBeans + plainBeans)
                .mapToObj(this::bean)
                .collect(Collectors.joining("", "package app;\nimport dev.resilience.annotation.*;\n", ""));
        Files.writeString(classes.resolve("application.yml"), settings());
        Jdk.run(
                "javac",
                "-proc:none",
                "-cp",
                classPath(true),
                "-d",
                classes.toString(),
                Files.writeString(folder.resolve("Beans.java"), beans).toString(),
                Files.writeString(folder.resolve("Main.java"), MAIN).toString());
        pack(classes, jar(name));
    }

    private String bean(int bean) {
        String guards = bean < guardedBeans ? "@RateLimited(\"100/s\") @CircuitBreaker" : "";
        return IntStream.range(0, METHODS)
                .mapToObj(method -> "%s public int call%d() { return 1; }%n".formatted(guards, method))
                .collect(Collectors.joining(
                        "", "@org.springframework.stereotype.Service class Bean" + bean + " {\n", "}\n"));
    }

    private String settings() {
        StringBuilder yaml = new StringBuilder(SETTINGS).append("resilience:\n  rate-limits:\n");
        for (int i = 0; i < entries; i++) {
            yaml.append("    bean%d-call%d:\n      rate: %d/s\n      max-wait: 5ms\n"
                    .formatted(i / METHODS, i % METHODS, 200 + i));
        }
        for (int i = 0; i < rules; i++) {
            yaml.append("    r%d:\n      rate: %d/s\n      per: ip\n".formatted(i, 200 + i));
        }
        yaml.append(rules == 0 ? "" : "  http:\n    rules:\n");
        for (int i = 0; i < rules; i++) {
            yaml.append("      r%d:\n        path: /api/r%d/**\n        limits: r%d\n".formatted(i, i, i));
        }
        return yaml.toString();
    }

    String classPath(boolean withStarter) throws IOException {
        List<String> entries = new ArrayList<>(List.of(jar(name).toString()));
        if (withStarter) {
            MODULES.forEach(module -> entries.add(jar(module).toString()));
        }
        Stream.of(Files.readString(TARGET.resolve("start-up-classpath")).strip().split(File.pathSeparator))
                .filter(entry -> matches(WEB_LIBRARIES, entry) || (withStarter && matches(STARTER_LIBRARIES, entry)))
                .forEach(entries::add);
        return String.join(File.pathSeparator, entries);
    }

    private static boolean matches(Pattern libraries, String entry) {
        return libraries.matcher(new File(entry).getName()).matches();
    }

    private static Path jar(String name) {
        return TARGET.resolve("start-up").resolve(name + ".jar");
    }

    private static void pack(Path classes, Path jar) {
        Jdk.run("jar", "cf", jar.toString(), "-C", classes.toString(), ".");
    }
}
