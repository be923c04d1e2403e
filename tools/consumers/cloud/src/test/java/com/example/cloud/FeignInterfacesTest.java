package com.example.cloud;

import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.annotation.RateLimited;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.cloud.openfeign.EnableFeignClients;
import org.springframework.cloud.openfeign.FeignClient;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;

/** Annotations on an interface that several Feign clients extend. */
class FeignInterfacesTest {
    private static ConfigurableApplicationContext app;

    interface Api<T> {
        @RateLimited(rate = "1/h", fallback = "limited")
        @GetMapping("/do/{behaviour}")
        String get(@PathVariable T behaviour);

        default String limited() {
            return "limited";
        }
    }

    @FeignClient(name = "east", url = "${peer}")
    interface East extends Api<String> {}

    @FeignClient(name = "west", url = "${peer}")
    interface West extends Api<String> {}

    @FeignClient(name = "north", url = "${peer}", fallback = Spare.class)
    interface North {
        @RateLimited(name = "north", rate = "2/h")
        @GetMapping("/do/unwell")
        String get();
    }

    static class Spare implements North {
        @Override
        public String get() {
            return "spare";
        }
    }

    @EnableAutoConfiguration
    @EnableFeignClients(clients = {East.class, West.class, North.class})
    static class Caller {
        @Bean
        Spare spare() {
            return new Spare();
        }
    }

    @BeforeAll
    static void start() {
        app = Peer.start(
                Caller.class,
                "peer=" + Peer.URL,
                "spring.cloud.openfeign.circuitbreaker.enabled=true",
                "resilience.rate-limits.west-get.rate=2/h");
    }

    @AfterAll
    static void stop() {
        app.close();
        Peer.takeHits("echo");
    }

    @Test
    void eachClientHasItsOwnLimitAndFallsBackToADefaultMethod() {
        East east = app.getBean(East.class);
        West west = app.getBean(West.class);
        assertThat(east.get("echo")).startsWith("GET");
        assertThat(east.get("echo")).isEqualTo("limited");
        assertThat(west.get("echo")).startsWith("GET");
        assertThat(west.get("echo")).startsWith("GET");
        assertThat(west.get("echo")).isEqualTo("limited");
    }

    @Test
    void aFallbackClassSpendsNoneOfItsClientsPermits() {
        North north = app.getBean(North.class);
        assertThat(north.get()).isEqualTo("spare");
        assertThat(north.get()).isEqualTo("spare");
        assertThat(Peer.takeHits("unwell")).isEqualTo(2);
    }
}
