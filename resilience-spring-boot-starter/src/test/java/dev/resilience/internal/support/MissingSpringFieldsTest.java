package dev.resilience.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatException;

import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;
import org.springframework.web.client.RestClient;

@ExtendWith(OutputCaptureExtension.class)
class MissingSpringFieldsTest {
    /** It starts and stops, and makes no call and no connection in between. */
    static final class Application implements Runnable {
        @Override
        public void run() {
            new ReactiveWebApplicationContextRunner()
                    .withConfiguration(AutoConfigurations.of(ResilienceAutoConfiguration.class))
                    .withBean(NettyReactiveWebServerFactory.class, NettyReactiveWebServerFactory::new)
                    .withBean(ThreadPoolTaskExecutor.class)
                    .withBean(RestClient.Builder.class, RestClient::builder)
                    .run(context -> context.getBean(RestClient.Builder.class).build());
        }
    }

    @Test
    void thisVersionOfSpringHasEveryField(CapturedOutput log) throws Exception {
        ChangedSpring.run(Application.class, Map.of());

        assertThat(log).doesNotContain("Cannot read the field");
    }

    @Test
    void startUpSaysWhatNoLongerWorksAndGoesOn(CapturedOutput log) throws Exception {
        ChangedSpring.run(
                Application.class,
                Map.of(
                        "DefaultRestClientBuilder", "requestFactory",
                        "DefaultRestClient", "clientRequestFactory",
                        "HttpAccessor", "requestFactory",
                        "SimpleClientHttpRequest", "connection",
                        "HttpComponentsClientHttpRequest", "httpRequest",
                        "ThreadPoolTaskExecutor", "taskDecorator",
                        "SimpleAsyncTaskExecutor", "taskDecorator",
                        "ResourceHolderSupport", "referenceCount",
                        "NettyReactiveWebServerFactory", "resourceFactory"));

        assertThat(log)
                .contains(
                        "DefaultRestClientBuilder, so the requests of a RestClient ignore deadlines",
                        "DefaultRestClient, so the requests of a RestClient with the default request factory ignore",
                        "HttpAccessor, so the requests of a RestTemplate ignore deadlines",
                        "SimpleClientHttpRequest, so a request through HttpURLConnection is not stopped",
                        "HttpComponentsClientHttpRequest, so a request through Apache HttpClient is not stopped",
                        "ThreadPoolTaskExecutor, so retries see the writes of such an executor's tasks only if",
                        "SimpleAsyncTaskExecutor, so retries see the writes of such an executor's tasks only if",
                        "ResourceHolderSupport, so retries cannot tell whether an entity manager was used",
                        "NettyReactiveWebServerFactory, so Netty gets no separate thread");
    }

    @ParameterizedTest
    @CsvSource({"consumerFactory, kafka", "errorHandler, amqp.rabbit"})
    void startUpFailsIfMessagesCouldBeLost(String field, String library) {
        assertThatException()
                .isThrownBy(
                        () -> ChangedSpring.run(Application.class, Map.of("AbstractMessageListenerContainer", field)))
                .havingRootCause()
                .withMessageContainingAll(
                        field + " in this version of org.springframework." + library,
                        "could make a listener lose messages");
    }
}
