package dev.resilience.internal.methods;

import static dev.resilience.internal.methods.Limits.admitted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.resilience.annotation.RateLimited;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.test.context.bean.override.mockito.MockitoBean;
import org.springframework.test.context.bean.override.mockito.MockitoSpyBean;
import org.springframework.test.context.junit.jupiter.SpringJUnitConfig;

@SpringJUnitConfig
class MockedBeansTest {
    static class Stock {
        @RateLimited("1/h")
        public void reserve() {}
    }

    static class Prices {
        @RateLimited("1/h")
        public void quote() {}
    }

    static class Absent {
        @RateLimited("1/h")
        public void call() {}
    }

    @Configuration
    @Import({Stock.class, Prices.class})
    @ImportAutoConfiguration({AopAutoConfiguration.class, ResilienceAutoConfiguration.class})
    static class App {}

    @MockitoBean
    Stock stock;

    @MockitoBean
    Absent absent;

    @MockitoSpyBean
    Prices prices;

    @Test
    void anApplicationsTestMayReplaceAGuardedBean() {
        assertThat(admitted(stock::reserve)).isEqualTo(100);
        assertThat(admitted(absent::call)).isEqualTo(100);
        assertThat(admitted(prices::quote)).isEqualTo(1);
    }
}
