package com.example.orders;

import static org.assertj.core.api.Assertions.assertThat;

import com.example.orders.config.DataSourceConfig;
import com.example.orders.mapper.OrderMapper;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.context.SpringBootTest;

/** A test from before the service had the starter. Its context reads every setting, and has few of the beans. */
@SpringBootTest(classes = {OrderMapperTest.Database.class, DataSourceConfig.class}, webEnvironment = SpringBootTest.WebEnvironment.NONE)
class OrderMapperTest {
    @EnableAutoConfiguration
    static class Database {}

    @Autowired OrderMapper orders;

    @Test
    void everyDayIsIdleUntilTheFirstOrder() {
        assertThat(orders.countDaysWithoutOrders(7)).isEqualTo(7);
    }
}
