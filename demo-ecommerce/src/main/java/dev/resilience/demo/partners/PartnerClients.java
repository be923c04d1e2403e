package dev.resilience.demo.partners;

import java.util.List;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.web.client.RestClient;

@Configuration(proxyBeanMethods = false)
class PartnerClients {
    record Ping(List<Long> numbers) {}

    @Bean
    RestClient gatewayClient(RestClient.Builder builder, FakeGateway gateway) {
        return warmedUp(builder.baseUrl(gateway.url()).build());
    }

    @Bean
    RestClient recommenderClient(RestClient.Builder builder, FakeRecommender recommender) {
        return warmedUp(builder.baseUrl(recommender.url()).build());
    }

    /** The first call loads hundreds of classes. It is made at start-up, so that it does not use up a shopper's timeout. */
    private static RestClient warmedUp(RestClient client) {
        client.post().uri("/ping").body(new Ping(List.of(1L))).retrieve().body(Ping.class);
        return client;
    }
}
