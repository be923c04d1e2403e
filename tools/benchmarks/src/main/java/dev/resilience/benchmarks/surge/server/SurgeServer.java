package dev.resilience.benchmarks.surge.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.resilience.web.CallerResolver;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Runs until its input ends. Each line of input is {@link #START_JOB}, or a {@link Backend.Trouble} that begins then. */
@EnableAutoConfiguration
@Import({
    Pools.class,
    Backend.class,
    Routes.class,
    Routes.Parts.class,
    ReactiveRoutes.class,
    Job.class,
    Job.Items.class,
    PeerFilters.class
})
public class SurgeServer {
    public static final String USER_HEADER = "X-User";
    public static final String START_JOB = "START_JOB";

    public static void main(String[] args) {
        ApplicationContext context = SpringApplication.run(SurgeServer.class, args);
        new BufferedReader(new InputStreamReader(System.in, UTF_8)).lines().forEach(line -> {
            if (line.equals(START_JOB)) {
                context.getBean(Job.class).start();
            } else {
                context.getBean(Backend.class).begin(Backend.Trouble.valueOf(line));
            }
        });
        Runtime.getRuntime().halt(0);
    }

    /** The header stands in for a login. A real application must not believe a name that the caller only claims. */
    @Bean
    CallerResolver callers() {
        return (request, principal) -> {
            String user = request.getHeaders().getFirst(USER_HEADER);
            return user == null ? null : new CallerResolver.Caller(user, null);
        };
    }
}
