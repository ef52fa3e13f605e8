FROM node:24-bookworm-slim AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
# The image has its own Node 24, so the one that the package brings is dropped.
RUN npm run build && npm prune --omit=dev --ignore-scripts && rm -rf node_modules/node-linux-* node_modules/.bin/node

FROM node:24-bookworm-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/bin bin
COPY --from=build /app/dist dist
RUN ln -s /app/bin/endcap.js /usr/local/bin/endcap && install -d -o node -g node -m 700 /data /files
# The user `node`, by number: Kubernetes cannot check a name against runAsNonRoot.
USER 1000:1000
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 ENDCAP_DATA_DIR=/data
# The spend journal. With ENDCAP_SPEND_DURABILITY=disk, it must outlive the container.
VOLUME /data
EXPOSE 3000
HEALTHCHECK --interval=10s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.PORT}/health/ready`).then((answer) => process.exit(answer.ok ? 0 : 1))"]
ENTRYPOINT ["endcap"]
CMD ["serve"]
