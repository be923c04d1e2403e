package dev.resilience.web.client;

import dev.resilience.web.HttpSettings;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;

/** The beans that take deadlines to the next service. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.client.RestClient")
public final class ClientConfiguration {
    private static final String WEB_CLIENT = "org.springframework.web.reactive.function.client.WebClient";
    private static final String GROUPS = "org.springframework.web.service.registry.HttpServiceGroup";

    @Bean
    static BlockingClients resilienceBlockingClients(ObjectProvider<HttpSettings> settings) {
        return new BlockingClients(propagation(settings));
    }

    private static Supplier<Propagation> propagation(ObjectProvider<HttpSettings> settings) {
        return SingletonSupplier.of(
                () -> new Propagation(settings.getObject().propagateTo().all()))::obtain;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.springframework.web.client.RestClient", WEB_CLIENT})
    static final class Reactive {
        @Bean
        static ReactiveClients resilienceReactiveClients(ObjectProvider<HttpSettings> settings) {
            return new ReactiveClients(propagation(settings));
        }
    }

    /** Spring 7 builds the clients of {@code @ImportHttpServices} itself. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = GROUPS)
    static final class BlockingGroups {
        @Bean
        RestClientHttpServiceGroupConfigurer resilienceRestClientGroups(BlockingClients clients) {
            return groups -> groups.forEachClient((group, builder) -> clients.wrapFactory(builder));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {GROUPS, WEB_CLIENT})
    static final class ReactiveGroups {
        @Bean
        WebClientHttpServiceGroupConfigurer resilienceWebClientGroups(ReactiveClients clients) {
            return groups -> groups.forEachClient((group, builder) -> builder.filter(clients));
        }
    }
}
