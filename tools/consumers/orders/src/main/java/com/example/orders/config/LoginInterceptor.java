package com.example.orders.config;

import com.example.orders.common.BizException;
import com.example.orders.common.UserContext;
import com.example.orders.mapper.UserMapper;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.stereotype.Component;
import org.springframework.web.servlet.HandlerInterceptor;

@Component
public class LoginInterceptor implements HandlerInterceptor {
    private final UserMapper users;

    public LoginInterceptor(UserMapper users) {
        this.users = users;
    }

    @Override
    public boolean preHandle(HttpServletRequest request, HttpServletResponse response, Object handler) {
        String userId = users.findIdByToken(request.getHeader("X-Token"));
        if (userId == null) {
            throw new BizException(401, "please log in");
        }
        UserContext.set(userId);
        return true;
    }

    @Override
    public void afterCompletion(HttpServletRequest request, HttpServletResponse response, Object handler, Exception e) {
        UserContext.clear();
    }
}
