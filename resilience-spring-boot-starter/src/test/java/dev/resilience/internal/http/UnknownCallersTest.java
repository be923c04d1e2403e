package dev.resilience.internal.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.RateLimited;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Kind;
import dev.resilience.core.Resilience;
import dev.resilience.web.CallerResolver;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Settings that need a user or a tenant, in applications that have no way to know one. */
class UnknownCallersTest {
    private static final String SECURITY = "org.springframework.security";
    private static final String RESOLVER = "@Bean CallerResolver callers() { return (request, principal) ->";
    private static final String[] A_SERVICES_SETTINGS = settings("""
            tenants[0].id=acme; tenants[0].tier=gold; http.deny=user:ann,tenant:gone; http.canaries.c.per=user;
            http.rules.api.path=/api/**; http.rules.api.limits=each,teams; http.rules.api.timeout=1s;
            timeouts.http-api.mode=shadow; rate-limits.each.rate=1/s; rate-limits.each.per=user;
            rate-limits.teams.rate=1/s; rate-limits.teams.per=tenant""");

    public static class Limited {
        @RateLimited(rate = "1/s", per = "user")
        public void run() {}
    }

    public static class Broken {
        @CircuitBreaker(per = "user")
        public void run() {}
    }

    public static class Walled {
        @Bulkhead(limit = 1, per = "tenant")
        public void run() {}
    }

    @RestController
    static class Api {
        @GetMapping("/mine")
        @RateLimited(name = "mine", rate = "1/h", per = "user")
        String mine() {
            return "ok";
        }
    }

    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    static class Worker {}

    private static String[] settings(String text) {
        return Stream.of(text.split(";"))
                .map(each -> "resilience." + each.strip())
                .toArray(String[]::new);
    }

    private static ApplicationContextRunner withoutSecurity(Class<?>... beans) {
        return Apps.with(beans).withClassLoader(new FilteredClassLoader(SECURITY));
    }

    @ParameterizedTest
    @ValueSource(classes = {Limited.class, Broken.class, Walled.class})
    void anAnnotationStopsStartUpUntilThereIsAResolver(Class<?> bean) {
        assertThat(Apps.mistakesOf(withoutSecurity(bean)))
                .singleElement()
                .asString()
                .contains(bean.getSimpleName(), "no way to know its", RESOLVER);
        withoutSecurity(bean)
                .withBean(CallerResolver.class, () -> (request, principal) -> null)
                .run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "rate-limits.l.rate=1/s; rate-limits.l.per=user; rate-limits.l.standalone=true",
                "bulkheads.b.limit=1; bulkheads.b.per=tenant; bulkheads.b.standalone=true",
                "rate-limits.l.rate=1/s; defaults.rate-limits.per=user; rate-limits.l.standalone=true",
                "rate-limits.l.rate=1/s; rate-limits.l.per=user; http.rules.a.path=/a; http.rules.a.limits=l",
                "http.deny=user:ann",
                "http.allow=user:ann",
                "http.canaries.c.per=user",
                "http.canaries.c.per=tenant",
                "http.canaries.c.include=user:ann"
            })
    void aSettingStopsStartUpAndTheMessageShowsAResolver(String settings) {
        assertThat(Apps.mistakesOf(withoutSecurity().withPropertyValues(settings(settings))))
                .singleElement()
                .asString()
                .contains("no way to know its", RESOLVER, "from property source");
    }

    @ParameterizedTest
    @CsvSource({"http.deny", "http.allow", "http.canaries.c.include"})
    void aChangeAtRunTimeIsRefusedInTheSameWords(String key) {
        withoutSecurity()
                .withPropertyValues("resilience.http.canaries.c.share=5%")
                .run(context -> assertThatThrownBy(
                                () -> context.getBean(Resilience.class).change(key, "user:ann"))
                        .hasMessageContaining(RESOLVER));
    }

    @Test
    void plainJavaRefusesAGuardPerUserAndStillLimitsByAStatedKey() {
        try (Resilience resilience = Resilience.create()) {
            resilience.define(Kind.RATE_LIMIT, "each", Map.of("rate", "1/h", "per", "user"));

            assertThatThrownBy(() -> resilience.guard("each"))
                    .hasMessageContainingAll("no way to know its users", "Guard.key");
            assertThat(Stream.of("ann", "bob", "ann")
                            .map(user -> resilience.limiter("each").tryAcquire(user, 1)))
                    .containsExactly(true, true, false);
        }
    }

    @Test
    void tenantsThatAWebApplicationCannotKnowStopIt() {
        new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(ResilienceAutoConfiguration.class))
                .withPropertyValues("resilience.tenants[0].id=acme")
                .run(context -> assertThat(context).getFailure().hasStackTraceContaining("no way to know its tenants"));
    }

    @Test
    void securitysCoreAloneLogsNobodyInToAWebApplication() {
        WebApplicationContextRunner hashesPasswords = new WebApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(ResilienceAutoConfiguration.class))
                .withClassLoader(new FilteredClassLoader(SECURITY + ".web"))
                .withBean(Limited.class);

        hashesPasswords.run(context -> assertThat(context)
                .getFailure()
                .hasStackTraceContaining("without spring-security-web")
                .hasStackTraceContaining(RESOLVER));
        hashesPasswords
                .withBean(CallerResolver.class, () -> (request, principal) -> null)
                .run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @CsvSource({"SERVLET, false", "REACTIVE, false", "SERVLET, true"})
    @ExtendWith(OutputCaptureExtension.class)
    void aRefusalByAddressIsLoggedOnceUnlessAUserHasBeenSeen(
            WebApplicationType stack, boolean userSeen, CapturedOutput log) {
        try (Server server = new Server(stack, List.of(Api.class), "logging.level.dev.resilience.web=warn")) {
            String login = RuledServer.login("operator", "secret");
            server.send(server.request(userSeen ? "/mine" : "/actuator").header("Authorization", login));

            assertThat(Stream.generate(() -> server.get("/mine").statusCode()).limit(3))
                    .containsExactly(200, 429, 429);
            assertThat(log.getAll().lines().filter(line -> line.contains("no request has had a user yet")))
                    .hasSize(userSeen ? 0 : 1)
                    .allMatch(line -> line.contains("rate-limits.mine") && line.contains(RESOLVER));
        }
    }

    @Test
    void tenantsNeedNoSourceWhereThereIsNoWebServer() {
        Apps.with()
                .withPropertyValues("resilience.tenants[0].id=acme")
                .run(context -> assertThat(context).hasNotFailed());
    }

    @ParameterizedTest
    @ValueSource(strings = {"org.springframework.web", "org.apache.catalina"})
    void aWorkerStartsWithTheSettingsOfAWebService(String absent) {
        try (var worker = new SpringApplicationBuilder(Worker.class)
                .resourceLoader(new DefaultResourceLoader(new FilteredClassLoader(SECURITY, absent)))
                .web(WebApplicationType.NONE)
                .properties("spring.main.banner-mode=off")
                .properties(A_SERVICES_SETTINGS)
                .run()) {
            assertThat(worker.containsBean("resilienceHttpRuleEngine")).isEqualTo(!absent.endsWith(".web"));
            assertThat(worker.getBean(HttpSettings.class).deny()).containsExactly("user:ann", "tenant:gone");
        }
    }
}
