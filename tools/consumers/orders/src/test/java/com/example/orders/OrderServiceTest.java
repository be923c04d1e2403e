package com.example.orders;

import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.Mockito.when;

import com.example.orders.client.StockClient;
import com.example.orders.common.BizException;
import com.example.orders.common.Result;
import com.example.orders.mapper.OrderMapper;
import com.example.orders.service.OrderService;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

/** A test from before the service had the starter, with mocks in place of the mapper and the client. */
@SpringBootTest
class OrderServiceTest {
    @MockitoBean OrderMapper orders;
    @MockitoBean StockClient stock;
    @Autowired OrderService service;

    @Test
    void theStockServicesAnswerReachesTheCaller() {
        when(stock.deduct("teapot", 1)).thenReturn(Result.error(409, "out of stock"));

        assertThatThrownBy(() -> service.place("alice", "teapot", 1))
                .isInstanceOf(BizException.class)
                .hasMessage("out of stock");
    }
}
