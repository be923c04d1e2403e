package dev.resilience.internal.feign;

import dev.resilience.internal.httpclient.BlockingRequests;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The bean that Spring Cloud OpenFeign adds to each of its clients. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = {"feign.ResponseInterceptor$Chain", "org.springframework.web.client.RestClient"})
public final class FeignConfiguration {
    @Bean
    FeignCapability resilienceFeignCapability(BlockingRequests requests) {
        return new FeignCapability(requests);
    }
}
