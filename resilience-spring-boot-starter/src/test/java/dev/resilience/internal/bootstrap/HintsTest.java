package dev.resilience.internal.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.proxies;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.reflection;
import static org.springframework.aot.hint.predicate.RuntimeHintsPredicates.resource;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.resilience.Apps;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.spi.settings.Setting;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.aot.generate.DefaultGenerationContext;
import org.springframework.aot.generate.InMemoryGeneratedFiles;
import org.springframework.aot.generate.NameGenerator;
import org.springframework.aot.hint.MemberCategory;
import org.springframework.aot.hint.RuntimeHints;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.context.aot.ApplicationContextAotGenerator;
import org.springframework.javapoet.ClassName;
import org.springframework.web.client.RestClient;

class HintsTest {
    private static final RuntimeHints HINTS = new RuntimeHints();

    public record Customer(String id) {}

    public record Line(String sku) {}

    public record Address(String street) {}

    public record Order(Customer customer, List<Line> lines, Address address) {}

    static class Base {
        @SuppressWarnings("UnusedMethod")
        private String inherited() {
            return "";
        }
    }

    static class Orders extends Base {
        @RateLimited(rate = "1/s", per = "#order.customer.id")
        @RateLimited(name = "skus", rate = "1/s")
        @Degradable(fallback = "inherited")
        public String place(Order order) {
            return "";
        }

        @Retry(name = "reads", retryOn = SocketException.class)
        @Degradable(fallback = "apologies#later")
        public String read() {
            return "";
        }
    }

    static class Apologies {
        String later() {
            return "";
        }
    }

    @BeforeAll
    static void processAheadOfTime() {
        try (var context = new AnnotationConfigApplicationContext()) {
            TestPropertyValues.of(
                            "resilience.business-errors=java.util.NoSuchElementException",
                            "resilience.rate-limits.skus.per=#order.lines[0].sku",
                            "resilience.retries.reads.ignore[0]=java.io.FileNotFoundException",
                            "resilience.defaults.retries.ignore=java.io.EOFException")
                    .applyTo(context);
            context.register(ResilienceAutoConfiguration.class, Orders.class);
            context.registerBean("apologies", Apologies.class);
            var names = new NameGenerator(ClassName.get(HintsTest.class));
            new ApplicationContextAotGenerator()
                    .processAheadOfTime(
                            context, new DefaultGenerationContext(names, new InMemoryGeneratedFiles(), HINTS));
        }
    }

    @Test
    void fallbacksCanBeCalled() {
        assertThat(HINTS)
                .matches(reflection().onMethodInvocation(Base.class, "inherited"))
                .matches(reflection().onMethodInvocation(Apologies.class, "later"));
    }

    @Test
    void whatAnExpressionReadsCanBeCalledAndNoMore() {
        assertThat(HINTS)
                .matches(reflection().onMethodInvocation(Order.class, "customer"))
                .matches(reflection().onMethodInvocation(Customer.class, "id"))
                .matches(reflection().onMethodInvocation(Line.class, "sku"))
                .doesNotMatch(reflection().onType(Address.class));
    }

    @Test
    void exceptionsCanBeFoundByName() {
        assertThat(List.of(
                        SocketException.class,
                        FileNotFoundException.class,
                        EOFException.class,
                        NoSuchElementException.class))
                .allMatch(type -> reflection().onType(type).test(HINTS));
    }

    @Test
    void everySettingsRecordAndEveryTypeOfValueCanBeBound() {
        JavaClasses ours = new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("dev.resilience");
        assertThat(ours.stream().filter(JavaClass::isRecord).<Class<?>>map(JavaClass::reflect))
                .filteredOn(type ->
                        Stream.of(type.getRecordComponents()).anyMatch(each -> each.isAnnotationPresent(Setting.class)))
                .hasSizeGreaterThan(10)
                .allMatch(type -> reflection()
                        .onType(type)
                        .withMemberCategories(
                                MemberCategory.INVOKE_PUBLIC_CONSTRUCTORS, MemberCategory.INVOKE_PUBLIC_METHODS)
                        .test(HINTS));
        assertThat(ours.stream()
                        .filter(type -> !type.isEnum())
                        .flatMap(type -> type.tryGetMethod("valueOf", String.class).stream()))
                .hasSizeGreaterThan(5)
                .allMatch(method ->
                        reflection().onMethodInvocation(method.reflect()).test(HINTS));
    }

    @Test
    void everyScriptAndFileOfTheConsoleIsIncluded() throws IOException {
        Path root = Path.of("src/main/resources");
        try (Stream<Path> files = Files.walk(root.resolve("dev"))) {
            assertThat(files.filter(Files::isRegularFile)
                            .map(file -> root.relativize(file).toString().replace('\\', '/')))
                    .contains("dev/resilience/internal/redis/limit.lua")
                    .allMatch(name -> resource().forResource(name).test(HINTS));
        }
    }

    @Test
    void theProxiesThatAreMadeAtRunTimeAreDeclared() {
        Apps.with()
                .withBean(RestClient.Builder.class, RestClient::builder)
                .run(context -> assertThat(List.of(
                                context.getBean(RestClient.Builder.class),
                                context.getBean("resilienceHealthIndicator")))
                        .allMatch(proxy -> proxies()
                                .forInterfaces(proxy.getClass().getInterfaces())
                                .test(HINTS)));
    }
}
