declare module "swagger-ui-dist/swagger-ui-es-bundle.js" {
  export default function swagger(options: {
    dom_id: string;
    url: string;
    validatorUrl: null;
    deepLinking: boolean;
  }): unknown;
}
