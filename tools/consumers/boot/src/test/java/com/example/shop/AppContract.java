package com.example.shop;

import dev.resilience.core.RateLimitedException;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.Orders.Customer;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.AnnotationConfigUtils;

/** What holds on every stack. It starts the application as its main method would, with no help from Spring's tests. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(30)
public abstract class AppContract {
    private final Set<Thread> earlier = Thread.getAllStackTraces().keySet();
    protected ConfigurableApplicationContext app;

    protected String[] arguments() throws Exception {
        return new String[0];
    }

    @BeforeAll
    void start() throws Exception {
        SpringApplication application = new SpringApplication(Shop.class);
        application.setMainApplicationClass(Shop.class);
        app = application.run(arguments());
    }

    @AfterAll
    void stop() {
        if (app != null) {
            app.close();
        }
    }

    @Test
    void itRunsAsTheBuildAsked() {
        assertThat(SpringBootVersion.getVersion()).isEqualTo(System.getProperty("boot.version"));
        assertThat(app.getBeanFactory().getBeanDefinition("orders").isLazyInit())
                .isEqualTo(Boolean.getBoolean("spring.main.lazy-initialization"));
        assertThat(app.containsBean(AnnotationConfigUtils.CONFIGURATION_ANNOTATION_PROCESSOR_BEAN_NAME))
                .isNotEqualTo(Boolean.getBoolean("spring.aot.enabled"));
    }

    @Test
    void aFailureGetsThePrivateFallbackAndIsCounted() {
        assertThat(app.getBean(Recommendations.class).recommend(13)).containsExactly("best seller");
        assertThat(app.getBean(MeterRegistry.class)
                        .get("resilience.calls")
                        .tags("name", "recommender", "outcome", "failure")
                        .functionCounter()
                        .count())
                .isEqualTo(1);
    }

    @Test
    void aLimitIsKeyedByItsExpression() {
        Orders orders = app.getBean(Orders.class);
        assertThat(orders.place(new Orders.Order(new Customer("a")))).isEqualTo("placed");
        assertThat(orders.place(new Orders.Order(new Customer("b")))).isEqualTo("placed");
        assertThatThrownBy(() -> orders.place(new Orders.Order(new Customer("a"))))
                .isInstanceOf(RateLimitedException.class);
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void closingTheContextStopsAllOurThreads() throws Exception {
        Orders orders = app.getBean(Orders.class);
        assertThat(orders.invoice()).isEqualTo("later");
        assertThat(orders.receipt(new AtomicInteger()).get(10, SECONDS)).isEqualTo("receipt");
        assertThat(ourThreads()).extracting(Thread::getName).contains("resilience-timer", "resilience-worker");

        app.close();

        long end = System.nanoTime() + SECONDS.toNanos(3);
        for (Thread thread : ourThreads()) {
            thread.join(Math.max(1, (end - System.nanoTime()) / 1_000_000));
        }
        assertThat(ourThreads()).isEmpty();
    }

    private List<Thread> ourThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> !earlier.contains(thread) && thread.getName().matches("(resilience|lettuce).*"))
                .toList();
    }
}
