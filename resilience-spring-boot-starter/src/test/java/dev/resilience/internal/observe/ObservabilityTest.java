package dev.resilience.internal.observe;

import static org.assertj.core.api.Assertions.assertThat;

import brave.Tracing;
import brave.handler.MutableSpan;
import brave.handler.SpanHandler;
import brave.propagation.TraceContext;
import dev.resilience.Apps;
import dev.resilience.Server;
import dev.resilience.annotation.Bulkhead;
import dev.resilience.annotation.CircuitBreaker;
import dev.resilience.annotation.Degradable;
import dev.resilience.annotation.RateLimited;
import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.core.Event;
import dev.resilience.core.ManualTime;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.micrometer.tracing.handler.DefaultTracingObservationHandler;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

class ObservabilityTest {
    static class Shop {
        @Degradable(name = "tips", fallback = Degradable.EMPTY)
        @Retry(name = "tips", attempts = 2, backoff = "0")
        @RateLimited(name = "tips", rate = "2/h")
        @Bulkhead(name = "tips", value = 5)
        @CircuitBreaker(name = "tips")
        @Timeout(name = "tips", value = "1m")
        List<String> tips() {
            throw new IllegalStateException("no tips for ann");
        }
    }

    @Test
    void everyMetricAndLabelValueInTheDocsIsInARealScrape() throws IOException {
        try (Server server = new Server(WebApplicationType.SERVLET, List.of(Shop.class))) {
            String scrape = server.get("/actuator/prometheus").body();
            for (String page : List.of("grafana-dashboard.json", "prometheus-alerts.yml", "observability.md")) {
                String text = Files.readString(Path.of("../docs", page)).replace("\\\"", "\"");
                assertThat(Pattern.compile("resilience_\\w+")
                                .matcher(text)
                                .results()
                                .map(found -> found.group()))
                        .isNotEmpty()
                        .allSatisfy(name -> assertThat(scrape).as(page).containsPattern("(?m)^" + name + "[{ ]"));
                for (Matcher label =
                                Pattern.compile("(kind|outcome)=~?\"([^\"]+)\"").matcher(text);
                        label.find(); ) {
                    for (String value : label.group(2).split("\\|", -1)) {
                        assertThat(scrape).as(page).contains(label.group(1) + "=\"" + value + "\"");
                    }
                }
            }
        }
    }

    @Test
    void retriesFallbacksAndRefusalsAppearOnTheCurrentTraceUpToABound() {
        List<String> events = new ArrayList<>();
        SpanHandler collector = new SpanHandler() {
            @Override
            public boolean end(TraceContext context, MutableSpan span, Cause cause) {
                span.annotations().forEach(annotation -> events.add(annotation.getValue()));
                return true;
            }
        };
        try (Tracing brave = Tracing.newBuilder().addSpanHandler(collector).build()) {
            Tracer tracer = new BraveTracer(brave.tracer(), new BraveCurrentTraceContext(brave.currentTraceContext()));
            ObservationRegistry observations = ObservationRegistry.create();
            observations.observationConfig().observationHandler(new DefaultTracingObservationHandler(tracer));
            Apps.with(Shop.class)
                    .withBean(Tracer.class, () -> tracer)
                    .run(context -> Observation.createNotStarted("job", observations)
                            .observe(() -> IntStream.range(0, 500)
                                    .forEach(i -> context.getBean(Shop.class).tips())));
        }
        assertThat(events)
                .hasSize(100)
                .contains(
                        "resilience retries.tips: attempt 2 (IllegalStateException)",
                        "resilience features.tips: fallback (IllegalStateException)",
                        "resilience rate-limits.tips: refused (RateLimitedException)");
    }

    @Test
    @ExtendWith(OutputCaptureExtension.class)
    void aHiddenFailureIsLoggedOnceAMinuteAndARefusalNever(CapturedOutput output) {
        Apps.with(Shop.class)
                .withPropertyValues("resilience.rate-limits.tips.rate=10/h")
                .run(context -> {
                    IntStream.range(0, 100)
                            .forEach(i -> context.getBean(Shop.class).tips());
                    assertThat(output.getAll())
                            .containsOnlyOnce("features.tips failed")
                            .contains("no tips for ann")
                            .doesNotContain("RateLimitedException");
                    assertThat(context.getBean(EventLog.class).recent())
                            .singleElement()
                            .asString()
                            .contains("IllegalStateException")
                            .doesNotContain("ann");
                });
    }

    @Test
    void onlyTheLatestEventsAreKept() {
        EventLog log = new EventLog(new ManualTime());
        IntStream.rangeClosed(1, 250)
                .forEach(i -> log.on(new Event(Event.Type.SETTING_CHANGED, "x", "line\n" + i, null)));
        assertThat(log.recent()).hasSize(200).extracting("detail").startsWith("line 250");
    }
}
