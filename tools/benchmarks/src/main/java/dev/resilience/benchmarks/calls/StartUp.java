package dev.resilience.benchmarks.calls;

import dev.resilience.annotation.RateLimited;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.springframework.aop.Advisor;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Starts generated beans in fresh JVMs, guarded and under an advisor that does nothing, in turn. Each bean has ten
 * methods, and each method a limit and a breaker of its own. Arguments: the number of methods, and of rounds.
 */
public final class StartUp {
    private static final Path FOLDER = Path.of("tools/benchmarks/target/start-up");

    private StartUp() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        int beans = (arguments.length > 0 ? Integer.parseInt(arguments[0]) : 1000) / 10;
        int rounds = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 5;
        generate(beans);
        List<Long> bare = new ArrayList<>();
        List<Long> guarded = new ArrayList<>();
        for (int round = 0; round < rounds; round++) {
            bare.add(start(beans, false));
            guarded.add(start(beans, true));
        }
        bare.sort(null);
        guarded.sort(null);
        System.out.printf(
                "%d methods: do-nothing advisor %s ms, guarded %s ms, medians %+.0f%%%n",
                beans * 10, bare, guarded, 100.0 * guarded.get(rounds / 2) / bare.get(rounds / 2) - 100);
    }

    private static void generate(int beans) throws IOException {
        List<String> options = new ArrayList<>(List.of("-proc:none", "-cp", System.getProperty("java.class.path")));
        Files.createDirectories(FOLDER);
        for (int bean = 0; bean < beans; bean++) {
            String source = IntStream.range(0, 10)
                    .mapToObj(method ->
                            "@RateLimited(\"100/s\") @CircuitBreaker public int call" + method + "() { return 1; }\n")
                    .collect(Collectors.joining(
                            "", "import dev.resilience.annotation.*;\npublic class Bean" + bean + " {\n", "}\n"));
            options.add(Files.writeString(FOLDER.resolve("Bean" + bean + ".java"), source)
                    .toString());
        }
        Calls.expect(ToolProvider.getSystemJavaCompiler().run(null, null, null, options.toArray(String[]::new)) == 0);
    }

    private static long start(int beans, boolean guarded) throws IOException, InterruptedException {
        Process child = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-cp",
                        FOLDER + File.pathSeparator + System.getProperty("java.class.path"),
                        Application.class.getName(),
                        Integer.toString(beans),
                        Boolean.toString(guarded))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String output = new String(child.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        Calls.expect(child.waitFor() == 0);
        return Long.parseLong(output.strip());
    }

    /** Spring MVC on Tomcat, with the actuator. It prints how many milliseconds it took to start. */
    @EnableAutoConfiguration
    public static class Application {
        public static void main(String[] arguments) {
            int beans = Integer.parseInt(arguments[0]);
            boolean guarded = Boolean.parseBoolean(arguments[1]);
            long start = System.nanoTime();
            SpringApplication application = new SpringApplication(Application.class);
            application.setWebApplicationType(WebApplicationType.SERVLET);
            application.addInitializers((GenericApplicationContext context) -> {
                IntStream.range(0, beans)
                        .forEach(bean -> context.registerBean(ClassUtils.resolveClassName("Bean" + bean, null)));
                if (!guarded) {
                    context.registerBean(
                            Advisor.class,
                            () -> new DefaultPointcutAdvisor(
                                    new AnnotationMatchingPointcut(null, RateLimited.class, true),
                                    (MethodInterceptor) MethodInvocation::proceed));
                }
            });
            try (var context = application.run(
                    "--resilience.enabled=" + guarded,
                    "--server.port=0",
                    "--server.address=127.0.0.1",
                    "--server.shutdown=immediate",
                    "--logging.level.root=off",
                    "--spring.main.banner-mode=off")) {
                long millis = (System.nanoTime() - start) / 1_000_000;
                Calls.expect(AopUtils.isAopProxy(context.getBean("Bean0")));
                // Each limit and each breaker has one meter of this outcome.
                Calls.expect(context.getBean(MeterRegistry.class)
                                .find("resilience.calls")
                                .tag("outcome", "refused")
                                .meters()
                                .size()
                        == (guarded ? beans * 20 : 0));
                System.out.println(millis);
            }
        }
    }
}
