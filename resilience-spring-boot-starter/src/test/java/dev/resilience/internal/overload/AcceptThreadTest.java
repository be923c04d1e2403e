package dev.resilience.internal.overload;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.springframework.boot.WebApplicationType.REACTIVE;

import dev.resilience.Server;
import dev.resilience.annotation.Degradable;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.netty.resources.LoopResources;

class AcceptThreadTest {
    @RestController
    static class Page {
        @GetMapping("/")
        @Degradable
        String page() {
            return "page";
        }
    }

    /** A factory that the application builds has no resource factory. */
    static class OwnFactory {}

    /** As Boot's own factory is set up where Netty is the only server. */
    static class BootsResources {
        @Bean
        WebServerFactoryCustomizer<NettyReactiveWebServerFactory> resources() {
            ReactorResourceFactory resources = new ReactorResourceFactory();
            return factory -> factory.setResourceFactory(resources);
        }
    }

    static class OwnLoops {
        @Bean(destroyMethod = "dispose")
        LoopResources loops() {
            return LoopResources.create("own", 1, true);
        }

        @Bean
        WebServerFactoryCustomizer<NettyReactiveWebServerFactory> onOwnLoops(LoopResources loops) {
            return factory -> factory.addServerCustomizers(server -> server.runOn(loops));
        }
    }

    private static long acceptThreads() {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith("resilience-accept"))
                .count();
    }

    @ParameterizedTest
    @ValueSource(classes = {OwnFactory.class, BootsResources.class})
    void nettyAcceptsOnAThreadOfItsOwnThatEndsWithTheApplication(Class<?> setup) {
        await().until(() -> acceptThreads() == 0);
        try (Server server = new Server(REACTIVE, List.of(Page.class, setup))) {
            assertThat(server.get("/").body()).isEqualTo("page");
            assertThat(acceptThreads()).isOne();
        }
        await().until(() -> acceptThreads() == 0);
    }

    @Test
    void loopsThatTheApplicationChoseAreLeftAlone() {
        try (Server server = new Server(REACTIVE, List.of(Page.class, OwnLoops.class))) {
            assertThat(server.get("/").body()).isEqualTo("page");
            await().until(() -> acceptThreads() == 0);
        }
    }

    @Test
    void anApplicationWithNothingToShedGetsNoThread() {
        try (Server server = new Server(REACTIVE, List.of())) {
            assertThat(server.get("/").statusCode()).isEqualTo(404);
            await().until(() -> acceptThreads() == 0);
        }
    }
}
