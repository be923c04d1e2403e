package dev.resilience.benchmarks.surge.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.Filter;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

/** Runs until its input ends. Each line of input is a {@link Backend.Trouble} that begins then. */
@EnableAutoConfiguration
@Import({Backend.class, Routes.class, Routes.Parts.class, ReactiveRoutes.class})
public class SurgeServer {
    public static void main(String[] args) {
        Backend backend = SpringApplication.run(SurgeServer.class, args).getBean(Backend.class);
        new BufferedReader(new InputStreamReader(System.in, UTF_8))
                .lines()
                .forEach(line -> backend.begin(Backend.Trouble.valueOf(line)));
        Runtime.getRuntime().halt(0);
    }

    @Bean
    @ConditionalOnProperty("peer")
    Filter peer(@Value("${peer}") Peer peer) {
        return peer.filter();
    }
}
