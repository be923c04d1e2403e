package dev.resilience.internal.httpclient;

import dev.resilience.core.spi.Engine;
import dev.resilience.internal.failures.ExceptionHandlers;
import dev.resilience.internal.http.HttpSettings;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.function.SingletonSupplier;
import org.springframework.web.client.support.RestClientHttpServiceGroupConfigurer;
import org.springframework.web.reactive.function.client.support.WebClientHttpServiceGroupConfigurer;

/** The beans that pass deadlines to the next service, report its failures, and throttle the requests that it sheds. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.client.RestClient")
public final class HttpClientConfiguration {
    private static final String WEB_CLIENT = "org.springframework.web.reactive.function.client.WebClient";
    private static final String GROUPS = "org.springframework.web.service.registry.HttpServiceGroup";

    @Bean
    PeerThrottle resiliencePeerThrottle(Engine engine) {
        return new PeerThrottle(engine);
    }

    @Bean
    static RestClientPostProcessor resilienceBlockingClients(
            ObjectProvider<HttpSettings> settings,
            ObjectProvider<PeerThrottle> throttle,
            ConfigurableListableBeanFactory beans) {
        return new RestClientPostProcessor(propagation(settings), lazily(throttle), watchesPlainClients(beans));
    }

    @Bean
    BlockingRequests resilienceBlockingRequests(RestClientPostProcessor clients) {
        return clients.requests();
    }

    /**
     * A client bean that was not made from a builder bean is changed only if an application exception could hide its
     * failures.
     */
    private static BooleanSupplier watchesPlainClients(ConfigurableListableBeanFactory beans) {
        return SingletonSupplier.of(
                () -> !new ExceptionHandlers(beans).applicationAnswers().isEmpty())::obtain;
    }

    /** A mock or a wrapper would be lost in a copy of the client. */
    static boolean isDefaultImplementation(Object client, Class<?> api) {
        return client.getClass().getName().equals(api.getPackageName() + ".Default" + api.getSimpleName());
    }

    private static Supplier<PeerThrottle> lazily(ObjectProvider<PeerThrottle> throttle) {
        return SingletonSupplier.<PeerThrottle>of(throttle::getObject)::obtain;
    }

    private static Supplier<OutgoingHeaders> propagation(ObjectProvider<HttpSettings> settings) {
        return SingletonSupplier.of(
                () -> new OutgoingHeaders(settings.getObject().propagateTo().all()))::obtain;
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {"org.springframework.web.client.RestClient", WEB_CLIENT})
    static final class Reactive {
        @Bean
        static WebClientPostProcessor resilienceReactiveClients(
                ObjectProvider<HttpSettings> settings,
                ObjectProvider<PeerThrottle> throttle,
                ConfigurableListableBeanFactory beans) {
            return new WebClientPostProcessor(propagation(settings), lazily(throttle), watchesPlainClients(beans));
        }
    }

    /** Spring 7 builds the clients of {@code @ImportHttpServices} itself. */
    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = GROUPS)
    static final class BlockingGroups {
        @Bean
        RestClientHttpServiceGroupConfigurer resilienceRestClientGroups(RestClientPostProcessor clients) {
            return groups -> groups.forEachClient((group, builder) -> clients.wrapFactory(builder));
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(name = {GROUPS, WEB_CLIENT})
    static final class ReactiveGroups {
        @Bean
        WebClientHttpServiceGroupConfigurer resilienceWebClientGroups(WebClientPostProcessor clients) {
            return groups -> groups.forEachClient((group, builder) -> clients.addTo(builder));
        }
    }
}
