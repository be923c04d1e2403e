package com.example.shop.bare;

import org.springframework.stereotype.Service;

/** It has no annotation of the starter's. A pointcut in application.yml gives it a {@link CallBudget}. */
@Service
public class TextMessages {
    public String send() {
        return "sent";
    }
}
